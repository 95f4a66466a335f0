"""The rows that have no label yet: what their outputs show day by day, and which figures to expect."""
