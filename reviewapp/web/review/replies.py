"""What the views behind the review screen's script share."""

from typing import Any

from django.forms import Form
from django.http import JsonResponse

from reviewapp.errors import Refused
from reviewapp.reviews import verdicts


def cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Refused(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def refuse(refusal: Refused, **more: object) -> JsonResponse:
    match refusal:
        case verdicts.Stale():
            outcome, status = "stale", 409
        case verdicts.ReadOnly():
            outcome, status = "read_only", 409
        case _:
            outcome, status = "refused", 400
    return JsonResponse({"outcome": outcome, "problem": str(refusal), **more}, status=status)
