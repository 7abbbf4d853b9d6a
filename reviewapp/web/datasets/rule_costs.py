"""Asking first, where applying the rules would cost a certificate."""

import hashlib
from collections.abc import Mapping

from django.http import HttpResponse
from django.template.response import TemplateResponse

from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.rule_costs import certificates_lost_to_rules
from reviewapp.runs.models import Run
from reviewapp.web.pages import Request


def ask_before_rules(
    request: Request, dataset: Dataset, rule_sets: Mapping[Run, bool], **context: object
) -> HttpResponse | None:
    """The page that asks, unless the form was sent and costs nothing or only what was agreed."""
    cautions = certificates_lost_to_rules(dataset, rule_sets)
    stamp = hashlib.sha256(repr(cautions).encode()).hexdigest()
    if request.method == "POST" and (not cautions or request.POST.get("agreed") == stamp):
        return None
    context |= {"cautions": cautions, "stamp": stamp, "was_overtaken": "agreed" in request.POST}
    return TemplateResponse(request, "datasets/rules.html", context)
