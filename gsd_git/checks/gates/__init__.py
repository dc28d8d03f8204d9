"""The gates, one to a file. Each file's `find` gives those that a tree has."""

from gsd_git.checks.gates import build, lint, test, typecheck

# In the order in which they run.
FINDERS = (
    build.find,
    lint.find,
    typecheck.find,
    test.find,
)
