"""A training run from start to finish: its folder, its logs and its curves."""
