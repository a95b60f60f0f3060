"""What a server does as one of many nodes on PostgreSQL."""
