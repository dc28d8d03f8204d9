"""Reading and patching Markdown line by line."""
