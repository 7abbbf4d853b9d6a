"""Stored results, each with the inputs and settings that made it.

Each kind of analysis has a typed request in `requests/`, which names its inputs and says how they
have changed since. `outdated.py` and `again.py` build on that. The rest is in a package:

- `operations.py` checks what is asked for and makes the request. Kinds with the same inputs
  share one: `stability/operations.py` serves the consensus too, and `cohort_requests.py` the four
  analyses of a cohort.
- `tables.py` has `compute(analysis, progress) -> Findings`.
- `figures.py` has `draw(analysis) -> Iterator[NamedFigure]`, from the stored tables alone.

The last two are imported only when there is work for them, since their libraries load slowly.
"""
