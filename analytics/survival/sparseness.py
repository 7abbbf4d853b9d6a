"""When a variable is too sparse to impute. Pages ask too, so this loads no library."""

# Of the cases. Below either, a ratio would rest on the imputation more than it can bear.
LEAST_SHARE, FEWEST_KNOWN = 0.25, 20
# A variable that fewer have was often asked only of some, so its result says so.
AMPLE_SHARE = 0.5


def why_too_sparse(known: int, cases: int) -> str:
    """Empty if a variable that so many of the cases have can be imputed."""
    if known == cases or known >= max(FEWEST_KNOWN, LEAST_SHARE * cases):
        return ""
    needed = f"{LEAST_SHARE:.0%}" if known < LEAST_SHARE * cases else FEWEST_KNOWN
    return f"{known:,} of {cases:,} cases have a value, and imputing the rest needs {needed}"
