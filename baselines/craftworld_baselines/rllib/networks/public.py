"""What `craftworld.networks` offers, for a network or a loss of one's own."""

__all__ = [
    *("Head", "Ippo", "Mappo", "MinGru", "Network", "Outputs", "PqnVdn", "TokenSum", "Trunk"),
    *("byte_part", "listener_loss", "masked_mean", "speaker_loss"),
]
