"""Pure functions over text: terms, entities, dates and chunks."""
