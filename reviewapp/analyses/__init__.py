"""Stored results, each with the inputs and settings that made it.

Each kind of analysis is a package here, in three parts:

- `operations.py` checks a request and pins its inputs in the settings. Kinds with the same inputs
  share one: `stability/operations.py` serves the consensus too, and `cohort_requests.py` the four
  analyses of a cohort.
- `tables.py` has `compute(analysis, progress) -> Findings`.
- `figures.py` has `draw(analysis) -> Iterator[NamedFigure]`, from the stored tables alone.

The last two are imported only when there is work for them, since their libraries load slowly.
"""
