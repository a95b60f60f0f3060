"""The rearview command."""
