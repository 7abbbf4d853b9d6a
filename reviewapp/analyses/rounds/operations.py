from reviewapp.access.actors import Actor
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import request_analysis
from reviewapp.analyses.requests import RoundRequest
from reviewapp.reviews.models import Round
from reviewapp.reviews.visibility import require_figures


def analyze_round(
    *, actor: Actor, round_: Round, as_published: bool = False, seed: int = 0
) -> Analysis:
    require_figures(actor, round_)
    return request_analysis(
        actor=actor,
        study=round_.study,
        request=RoundRequest.of(round_),
        title=f"Results of {round_}",
        as_published=as_published and not round_.certifies,  # the paper has no such round
        seed=seed,
    )
