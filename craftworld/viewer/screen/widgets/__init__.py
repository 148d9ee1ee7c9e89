"""The panels and drawing helpers that both windows share."""
