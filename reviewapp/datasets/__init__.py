"""A study's dataset: the current value of every field of every case, with its source."""
