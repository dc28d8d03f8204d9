"""What is kept under `.git/gsd/`. No other package names a path there."""
