"""Numeric models, samples drawn from them, and predictions put to the test."""
