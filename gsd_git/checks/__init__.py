"""The project's gates, and running them on an exact tree."""
