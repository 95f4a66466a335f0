"""Scores as probabilities: how well they match the outcomes, and the curves that map them to true risks."""
