"""Calls to a model: litellm, its faults, token counts, prices, caps and retries."""
