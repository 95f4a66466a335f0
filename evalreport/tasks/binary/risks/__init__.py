"""Probabilities audited as risks: observed against expected, rating grades, and stability since development."""
