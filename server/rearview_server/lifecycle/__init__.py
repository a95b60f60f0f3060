"""Namespaces from creation to removal, and their upkeep."""
