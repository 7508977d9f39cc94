"""Reading a regression that the user already has."""
