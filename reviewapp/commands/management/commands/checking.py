from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import islice
from typing import Any

from extraction.values.signs import Sign
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.audit.log import record_reading
from reviewapp.checking.risks import PLACES, assess
from reviewapp.checking.sharing import share_checks, shares_of, take_back
from reviewapp.commands.arguments import at_least_one, commas, named
from reviewapp.commands.base import ProductCommand
from reviewapp.datasets.dataset import Dataset
from reviewapp.errors import Refused
from reviewapp.files.writing import Cell, Table
from reviewapp.reviews.panels import marked_among
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Say how many errors are likely to remain, and share the riskiest values for checking."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("errors", help="how many are likely to remain, in all and by field")
        risks = actions.add_parser("risks", help="the values with any risk, the riskiest first")
        risks.add_argument("--values", type=at_least_one, metavar="N", help="default: all")
        share = actions.add_parser("share", help="the riskiest values that are in nobody's queue")
        share.add_argument("--among", type=commas, required=True, metavar="USERNAME,USERNAME")
        share.add_argument("--values", type=at_least_one, required=True, metavar="N")
        share.add_argument("--fields", type=commas, default=[], metavar="KEY,KEY")
        actions.add_parser("progress", help="how far each person is")
        back = actions.add_parser("take_back", help="the cases that a person has not submitted")
        back.add_argument("username")

    def handle(self, *, action: str, **given: Any) -> None:
        study = named(Study.objects.all(), given["study"])
        match action:
            case "errors":
                self._errors(study)
            case "risks":
                self._risks(study, given["values"])
            case "share":
                people = [_account(username) for username in given["among"]]
                wanted = {"people": people, "size": given["values"], "fields": given["fields"]}
                self.say(str(share_checks(actor=SYSTEM, study=study, **wanted)))
                for person, round_ in marked_among(people, study).items():
                    self.say(f"{person} missed too many planted values in “{round_}”.")
                self._progress(study)
            case "progress":
                self._progress(study)
            case "take_back":
                values = take_back(actor=SYSTEM, study=study, checker=_account(given["username"]))
                self.say(f"Values taken back: {values:,}.")

    def _errors(self, study: Study) -> None:
        risks = assess(Dataset.current(study))
        expected, low, high = risks.remaining()
        self.say(f"Errors likely to remain: {expected:,.0f} (95% interval {low:,} to {high:,}).")
        rows: Iterator[list[Cell]] = (
            [field.key, field.unchecked, round(field.errors, 1), field.checked, field.found_wrong]
            for field in risks.by_field()
        )
        self.print_table(Table(["field", "unchecked", "errors", "checked", "found_wrong"], rows))

    def _risks(self, study: Study, most: int | None) -> None:
        risks = assess(Dataset.current(study))
        ids = dict(study.cases.values_list("pk", "identifier"))
        listed = (risky.case for risky in islice(risks.riskiest(), most))
        record_reading(SYSTEM, "risks.export", study.pk, listed)
        rows: Iterator[list[Cell]] = (
            [ids[case], key, round(risk, PLACES), " ".join(_names(signs))]
            for case, key, risk, signs in islice(risks.riskiest(), most)
            if case in ids
        )
        self.print_table(Table(["case_id", "field", "risk", "signs"], rows))

    def _progress(self, study: Study) -> None:
        rows: Iterator[list[Cell]] = (
            [share.checker.username, share.waiting, share.confirmed, share.edited]
            for share in shares_of(study)
        )
        self.print_table(Table(["username", "waiting", "confirmed", "edited"], rows))


def _names(signs: int) -> Iterator[str]:
    return (str(sign.name).lower() for sign in Sign(signs))


def _account(username: str) -> User:
    if user := User.objects.filter(username__iexact=username).first():
        return user
    raise Refused(f"There is no account named “{username}”.")
