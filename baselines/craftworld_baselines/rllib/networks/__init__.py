"""The networks, their input features, and each algorithm's loss. They need torch, but not Ray."""
