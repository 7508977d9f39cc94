"""What the rows themselves can show of the assumptions behind a verdict."""
