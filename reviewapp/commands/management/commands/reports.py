import datetime
from argparse import ArgumentParser
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Length

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record_reading
from reviewapp.commands.arguments import at_least_one, named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.writing import Table
from reviewapp.studies import corrections
from reviewapp.studies.models import Report, Study

COLUMNS = ["report", "case_id", "kind", "date", "report_id", "version", "state", "characters"]


class Command(ProductCommand):
    help = "List a study's reports, read one, or withdraw, restore, move or describe it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="the reports that count, with their numbers")
        listing.add_argument("--case", metavar="CASE_ID")
        listing.add_argument("--all", action="store_true", help="earlier and withdrawn ones too")

        def action(name: str, purpose: str) -> ArgumentParser:
            own = actions.add_parser(name, help=purpose)
            own.add_argument("number", type=at_least_one, help="as `list` gives it")
            return own

        action("show", "print its text")
        action("withdraw", "take it out of its case")
        restore = action("restore", "make a withdrawn report or an earlier version count again")
        restore.add_argument("--beside", action="store_true", help="the current one counts too")
        move = action("move", "give it to another case")
        move.add_argument("case_id")
        move.add_argument("--new-case", action="store_true", help="the study has no such case yet")
        describe = action("describe", "give it another kind or date")
        describe.add_argument("--kind")
        describe.add_argument("--date", help="as 2019-04-03, or none")

    def handle(self, *, action: str, **given: Any) -> None:
        study = named(Study.objects.all(), given["study"])
        reports = Report.objects.filter(case__study=study)
        if action == "list":
            if given["case"] and not study.cases.filter(identifier=given["case"]).exists():
                raise Refused("The study has no case with that id.")
            reports = reports.filter(case__identifier=given["case"]) if given["case"] else reports
            self._list(reports if given["all"] else reports.filter(is_current=True))
            return
        report = reports.filter(pk=given["number"]).first()
        if report is None:
            raise Refused(f"The study has no report {given['number']}. `list` gives their numbers.")
        if action == "show":
            record_reading(SYSTEM, "case.read", study.pk, [report.case_id], page="case_report")
            self.stdout.write(report.text)
            return
        _correct(report, action, given)
        self._list(corrections.versions_of(report))

    def _list(self, reports: QuerySet[Report]) -> None:
        listed = reports.select_related("case").defer("text").annotate(length=Length("text"))
        in_order = listed.order_by("case__identifier", "pk").iterator()
        rows = (_row(report, report.length) for report in in_order)
        self.print_table(Table(COLUMNS, rows))


def _row(report: Report, length: int) -> list[str | int]:
    case_id, date = report.case.identifier, str(report.date or "")
    return [
        report.pk,
        case_id,
        report.kind,
        date,
        report.label,
        report.version,
        report.state,
        length,
    ]


def _correct(report: Report, action: str, given: dict[str, Any]) -> None:
    match action:
        case "withdraw":
            corrections.withdraw_report(actor=SYSTEM, report=report)
        case "restore":
            corrections.restore_report(actor=SYSTEM, report=report, beside=given["beside"])
        case "move":
            corrections.move_report(
                actor=SYSTEM, report=report, case_id=given["case_id"], may_create=given["new_case"]
            )
        case "describe":
            if given["kind"] is None and given["date"] is None:
                raise Refused("Give --kind, --date or both.")
            date = report.date if given["date"] is None else _date(given["date"])
            kind = report.kind if given["kind"] is None else given["kind"]
            corrections.describe_report(actor=SYSTEM, report=report, kind=kind, date=date)


def _date(text: str) -> datetime.date | None:
    try:
        return None if text == "none" else datetime.date.fromisoformat(text)
    except ValueError:
        raise Refused(f"{text} is neither a date such as 2019-04-03 nor “none”.") from None
