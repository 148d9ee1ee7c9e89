"""The agents: what a model is shown, and how its reply becomes a turn."""
