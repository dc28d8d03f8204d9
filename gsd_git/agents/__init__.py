"""Agent programs, the roles they play and the prompts they get."""
