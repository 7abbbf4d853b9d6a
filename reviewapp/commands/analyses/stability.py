from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.stability import operations
from reviewapp.commands.analyses import AddKind
from reviewapp.commands.arguments import add_reference_version, named, reference_named
from reviewapp.studies.models import Study


def add_kinds(add: AddKind) -> None:
    stability = add("stability", "how far several runs agree", _stability, table="stability")
    consensus = add("consensus", "the prompt nearest to a consensus", _consensus, table="consensus")
    for parser in (stability, consensus):
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--run", nargs="+", action="extend", metavar="NAME")
        which.add_argument("--experiment", metavar="NAME")
    stability.add_argument("--reference", metavar="NAME", help="for F1")
    add_reference_version(stability)
    stability.add_argument(
        "--least-kappa", type=float, default=operations.LEAST_KAPPA, help="of a stable field"
    )
    stability.add_argument(
        "--fewest-positives",
        type=int,
        default=operations.FEWEST_POSITIVES,
        help="votes, to judge one",
    )
    consensus.add_argument("--label-model", action="store_true", help="Snorkel's, for the majority")


def _stability(study: Study, options: dict[str, Any]) -> Analysis:
    return operations.measure_stability(
        reference=reference_named(study, options) if options["reference"] else None,
        least_kappa=options["least_kappa"],
        fewest_positives=options["fewest_positives"],
        **_common(study, options),
    )


def _consensus(study: Study, options: dict[str, Any]) -> Analysis:
    return operations.find_consensus(label_model=options["label_model"], **_common(study, options))


def _common(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    common = {"actor": SYSTEM, "as_published": options["as_published"]}
    if options["run"]:
        return common | {"runs": [named(study.runs.all(), name) for name in options["run"]]}
    experiment = named(study.experiments.all(), options["experiment"])
    return common | {"runs": experiment.runs.only("study", "rules")}
