"""Runs one query, read-only, on each kind of database."""
