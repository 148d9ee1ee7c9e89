"""The window and the exports that show a replay or a running environment."""
