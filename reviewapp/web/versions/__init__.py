"""Frozen versions of the dataset, their differences, and its downloads."""
