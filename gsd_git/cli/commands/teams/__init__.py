"""Working with other clones, and with CI."""
