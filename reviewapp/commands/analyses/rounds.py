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
    "certificates": "which fields a round has certified",
    "catches": "how many planted values each seat caught",
}


def add_kinds(add: AddKind) -> None:
    for name, about in KINDS.items():
        add(name, about, _request, table=name).add_argument(
            "--round", required=True, metavar="NAME"
        )


def _request(study: Study, options: dict[str, Any]) -> Analysis:
    round_ = named(study.rounds.all(), options["round"])
    if options["kind"] == "certificates" and not round_.certifies:
        raise Refused(f"“{round_}” was not opened to certify. Ask for its accuracy.")
    if options["kind"] == "catches" and not round_.planted_share:
        raise Refused(f"No values were planted in “{round_}”.")
    if round_.certifies and (options["kind"] == "accuracy" or options["as_published"]):
        raise Refused(
            f"“{round_}” stopped according to what it found, so the usual estimates would "
            "mislead. Ask for its certificates, without --as-published."
        )
    if options["kind"] == "accuracy" and not round_.estimates_accuracy:
        raise Refused(
            f"“{round_}” holds only flagged values, which say nothing of the run's accuracy. "
            "Draw a sample for that."
        )
    return analyze_round(actor=SYSTEM, round_=round_, as_published=options["as_published"])
