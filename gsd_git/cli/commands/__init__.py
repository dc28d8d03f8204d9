"""The commands, grouped as in the help. Each parses, calls and prints."""
