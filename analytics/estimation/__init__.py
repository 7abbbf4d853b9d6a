"""Proportions and rates with their intervals, which every other statistic builds on."""
