"""Coordination tasks: work that no agent can finish alone."""
