"""A paper's Table 1: the characteristics of a cohort, by group."""
