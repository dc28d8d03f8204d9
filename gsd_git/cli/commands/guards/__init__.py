"""Guards and tickets."""
