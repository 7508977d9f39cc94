"""Quantitative bias analysis: a binary hidden confounder, and misclassification."""
