"""Scores and their intervals, the folders that keep them, and verifying those."""
