"""The reflector that asks an LLM."""
