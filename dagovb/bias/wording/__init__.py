"""The sentences for each result, made from its facts."""
