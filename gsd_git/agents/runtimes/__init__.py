"""The built-in agent programs."""
