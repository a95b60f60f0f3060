"""The record of a cluster, in PostgreSQL. Only this package imports the driver."""
