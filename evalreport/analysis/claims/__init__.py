"""The figures that a model's author reports: read from their files, recomputed, and explained where they differ."""
