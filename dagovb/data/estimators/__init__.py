"""The estimators that `estimate` chooses among."""
