"""Where agents work, and keeping all that they write."""
