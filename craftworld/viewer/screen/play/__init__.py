"""The window in which a person plays one seat."""
