from gsd_git.testing import gsd_project  # noqa: F401
