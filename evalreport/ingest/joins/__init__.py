"""Adds columns to the predictions by id: the labels of a feed, and the outputs of other models."""
