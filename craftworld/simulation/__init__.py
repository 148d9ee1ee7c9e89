"""Drives the engine from Python. Environments, replays and evaluations all build on this."""
