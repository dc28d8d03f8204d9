"""What comes next, and the steps that take a project from an idea to a pull request."""
