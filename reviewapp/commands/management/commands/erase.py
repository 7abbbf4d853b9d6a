from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from reviewapp.access.actors import SYSTEM
from reviewapp.commands.arguments import named
from reviewapp.commands.base import ProductCommand
from reviewapp.privacy.erasure import erase_by_id
from reviewapp.privacy.finishing import deadline
from reviewapp.studies.models import Case, Study


class Command(ProductCommand):
    help = "Erase a case whose consent is withdrawn. No backup brings it back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("case_id")
        parser.add_argument("--for-good", action="store_true", required=True)

    def handle(self, *, study: str, case_id: str, **options: Any) -> None:
        within = named(Study.objects.all(), study)
        case = within.cases.filter(identifier=case_id).first()
        elsewhere = list(_of_other_cases(case)) if case else []
        erase_by_id(actor=SYSTEM, study=within, identifier=case_id)
        for remark in elsewhere:
            self.say(remark)
        if due := deadline():
            self.say(
                "The case's data is deleted, but the erasure is not finished: people are at work, "
                "and rewriting the database's file would hold them up. The worker does it at a "
                f"quiet moment, or at {timezone.localtime(due):%Y-%m-%d %H:%M %Z}. To finish now, "
                "run this command again."
            )
        else:
            self.say("The case is erased.")


def _of_other_cases(case: Case) -> Iterator[str]:
    for other in case.cases_with_copies:
        yield f"A report was moved between it and case {other}, and is gone from both."
    for kept in case.displaced_elsewhere:
        yield (
            f"Case {kept.case} keeps report {kept.pk}, which the moved one had replaced. If that "
            "is this patient's too, restore it, move it to a new case id and erase that case."
        )
