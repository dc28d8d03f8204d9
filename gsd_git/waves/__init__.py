"""The pipeline: prepare, schedule, run, collect, merge, check, land."""
