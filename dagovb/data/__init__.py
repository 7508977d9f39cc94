"""Regressions on the user's data."""
