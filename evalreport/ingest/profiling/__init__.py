"""The first pass: parses each block's cells, and sums up what the columns hold."""
