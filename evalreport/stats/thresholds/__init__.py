"""The counts and costs along a score's thresholds, the searches for the best, and how far those can be trusted."""
