"""Each algorithm's layers, choice of moves and loss. They need torch, but not Ray."""
