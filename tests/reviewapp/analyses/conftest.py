import pytest


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing them takes most of an analysis's time."""
    for kind in ("rounds", "benchmark", "cohort", "survival"):
        monkeypatch.setattr(f"reviewapp.analyses.{kind}.figures.draw", lambda analysis: ())
