"""The sentences and tables of each result on data."""
