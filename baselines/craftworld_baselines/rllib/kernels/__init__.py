"""Faster CPU twins of plain torch layers. Nothing here needs reading to follow an algorithm."""
