"""The `.gsd/` layout of GSD 2. A slice is a phase, and a task is a plan."""
