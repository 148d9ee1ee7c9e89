"""What a scripted seat can do. `player.py` puts these in order."""
