"""The scenarios that need a PostgreSQL."""
