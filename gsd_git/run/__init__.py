"""Taking units of work through the pipeline, and recovering when that is cut short."""
