"""Git: pygit2 for objects, one subprocess runner for everything else."""
