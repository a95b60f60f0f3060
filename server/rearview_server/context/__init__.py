"""What an agent gets in its prompt: BuildContext, and Chat."""
