"""The look that every plot and diagram shares."""
