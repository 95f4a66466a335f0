"""Whether the author's threshold was tuned on rows that should not have chosen it."""
