"""The Rearview client."""
