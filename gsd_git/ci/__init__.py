"""What a range of commits brought, read from git alone."""
