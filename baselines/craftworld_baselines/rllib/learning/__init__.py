"""Collecting experience and taking gradient steps, without Ray."""
