from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.benchmark.operations import rank_runs
from reviewapp.analyses.models import Analysis
from reviewapp.benchmarking.embeddings import USUAL_MODEL, USUAL_THRESHOLD, choose_scoring
from reviewapp.commands.analyses import AddKind
from reviewapp.commands.arguments import add_reference_version, named, reference_named
from reviewapp.studies.models import Study


def add_kinds(add: AddKind) -> None:
    parser = add("benchmark", "runs ranked against a reference", _request, table="benchmark")
    parser.add_argument("--reference", required=True, metavar="NAME")
    add_reference_version(parser)
    parser.add_argument("--run", required=True, nargs="+", action="extend", metavar="NAME")
    parser.add_argument(
        "--embedding-model", metavar="MODEL", help=f"for free text; default: {USUAL_MODEL}"
    )
    parser.add_argument(
        "--threshold", type=float, default=USUAL_THRESHOLD, help="of cosine; default: %(default)s"
    )


def _request(study: Study, options: dict[str, Any]) -> Analysis:
    reference, as_published = reference_named(study, options), options["as_published"]
    needs_one = as_published or any(field.is_free_text for field in reference.fields)
    return rank_runs(
        actor=SYSTEM,
        reference=reference,
        runs=[named(study.runs.all(), name) for name in options["run"]],
        scoring=choose_scoring(
            options["embedding_model"] if needs_one else "", options["threshold"]
        ),
        as_published=as_published,
    )
