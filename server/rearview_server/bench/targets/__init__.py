"""The scenarios that hold the server to its speed targets."""
