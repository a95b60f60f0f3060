"""In-memory indexes, derived from storage, and the namespaces that own them."""
