"""Scoring runs against a reference, and ranking them."""
