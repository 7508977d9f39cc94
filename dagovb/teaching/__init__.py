"""Practice problems, one at a time or as a set for a class."""
