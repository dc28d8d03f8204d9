"""The HTML page of `git gsd report`."""
