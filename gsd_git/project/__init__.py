"""One planning tree in one checkout: finding it, reading it and editing it."""
