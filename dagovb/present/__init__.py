"""Diagrams and reports."""
