"""Planning files: layouts load the model from them and patch them."""
