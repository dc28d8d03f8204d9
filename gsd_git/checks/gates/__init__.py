"""The gates, one to a file. Each file's `find` gives those that a tree has."""

from gsd_git.checks.gates import build, test

# In the order in which they run.
FINDERS = (
    build.find,
    test.find,
)
