"""From byte observations to the tokens that a network reads. This needs neither torch nor Ray."""
