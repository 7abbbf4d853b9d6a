from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.commands.analyses import AddKind
from reviewapp.commands.arguments import named
from reviewapp.errors import Refused
from reviewapp.studies.models import Study

KINDS = {
    "accuracy": "how often a closed round's panel accepted the values",
    "agreement": "how far its reviewers agreed with each other",
    "sway": "how far seeing the model's answer swayed them",
}


def add_kinds(add: AddKind) -> None:
    for name, about in KINDS.items():
        add(name, about, _request, table=name).add_argument(
            "--round", required=True, metavar="NAME"
        )


def _request(study: Study, options: dict[str, Any]) -> Analysis:
    round_ = named(study.rounds.all(), options["round"])
    if options["kind"] == "accuracy" and not round_.estimates_accuracy:
        raise Refused(
            f"“{round_}” holds only flagged values, which say nothing of the run's accuracy. "
            "Draw a sample for that."
        )
    return analyze_round(actor=SYSTEM, round_=round_, as_published=options["as_published"])
