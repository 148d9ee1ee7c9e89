"""What helps a policy to learn in ways that the game does not. This needs neither torch nor Ray."""
