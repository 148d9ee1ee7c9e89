"""Pictures of the game. Only `screen` needs pygame, and only `live` and `session` the engine."""
