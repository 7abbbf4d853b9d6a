from reviewapp.runs.models.runs import (
    PATTERNS,
    Adoption,
    Call,
    Capacity,
    FollowUp,
    Memo,
    RuleVersion,
    Run,
    RunAdoption,
    RunCase,
    RunQuerySet,
)
from reviewapp.runs.models.shelves import Shelf, Shelved
from reviewapp.runs.models.values import Correction, Flag, StoredValue, Value

__all__ = [
    "PATTERNS",
    "Adoption",
    "Call",
    "Capacity",
    "Correction",
    "Flag",
    "FollowUp",
    "Memo",
    "RuleVersion",
    "Run",
    "RunAdoption",
    "RunCase",
    "RunQuerySet",
    "Shelf",
    "Shelved",
    "StoredValue",
    "Value",
]
