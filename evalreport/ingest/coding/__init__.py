"""The second pass: makes validated rows by partition, and accounts for every row left out."""
