"""Reinforcement-learning baselines: four RLlib algorithms on one array runner."""
