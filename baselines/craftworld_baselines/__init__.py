"""Reference teams: scripted players and RLlib baselines."""
