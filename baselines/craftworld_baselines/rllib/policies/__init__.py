"""Trained policies: their files, and playing them as a team."""
