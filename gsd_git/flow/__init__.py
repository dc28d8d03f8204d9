"""What comes next, decided from the state of the project alone."""
