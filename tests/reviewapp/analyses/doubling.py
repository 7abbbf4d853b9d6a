"""A kind of analysis that costs nothing, to test what all kinds share."""

import math

import pandas as pd

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.findings import Findings, NamedFigure, NamedTable
from reviewapp.analyses.operations import request_analysis
from reviewapp.analyses.requests import KINDS, Request


class Doubling(Request):
    kind = "doubling"

    number: int

    def changes(self, present):
        return iter(())

    def question(self, present):
        return self.number


KINDS[Doubling.kind] = Doubling


def request(study, number=1, actor=SYSTEM):
    return request_analysis(
        actor=actor, study=study, request=Doubling(number=number), title="Doubling"
    )


def compute(analysis, progress):
    progress(0.5)
    number = analysis.request.number
    frame = pd.DataFrame({"label": ["=x", "3/12"], "double": [2 * number, math.nan], "p": 1e-30})
    return Findings([NamedTable("doubles", "Doubles", frame)], cases=[], notes=["Only a toy."])


def draw(analysis):
    from analytics.figures.forest import Estimate, forest

    double = analysis.table("doubles").records[0]["double"]
    yield NamedFigure("dot", "Dot", "A dot.", forest([Estimate("$1 or \\$2$", double)], axis="x"))
