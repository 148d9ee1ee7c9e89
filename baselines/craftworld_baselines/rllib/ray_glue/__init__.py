"""What connects the networks to RLlib and to a Ray cluster."""
