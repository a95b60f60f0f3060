"""The models that the server calls."""
