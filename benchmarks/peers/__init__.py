"""Each job, as the other libraries do it."""
