from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record_reading
from reviewapp.commands.importing import ImportCommand
from reviewapp.errors import Refused
from reviewapp.files.choices import BetweenLines, CaseFrom
from reviewapp.imports.kinds import Kind, Reports, Summary
from reviewapp.studies.differences import Piece, as_text
from reviewapp.studies.importing import Unsure
from reviewapp.studies.matching import Choice

HOW = (
    "--dry-run shows each question with the differences. Answer one with --answer, or all with "
    "--if-unsure replace, add or skip."
)


class Command(ImportCommand):
    help = "Import reports: a table (case_id, kind, text), HL7, FHIR, or a folder or zip of files."
    kind = Reports

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--case-from", choices=list(map(str, CaseFrom)), help="where a name leaves it in doubt"
        )
        parser.add_argument(
            "--between-lines",
            choices=list(map(str, BetweenLines)),
            help="of a note in numbered lines that have lost the spaces at their ends",
        )
        parser.add_argument(
            "--answer",
            type=_answer,
            action="append",
            default=[],
            metavar="KEY=ANSWER",
            help="as --dry-run offers it: the number of the report to replace, add or skip",
        )
        parser.add_argument(
            "--if-unsure",
            choices=list(map(str, Choice)),
            default="",
            help="for every other question; replace takes the most alike report",
        )

    def handle(self, **given: Any) -> None:
        try:
            super().handle(answers=dict(given["answer"]), **given)
        except Unsure as unsure:
            raise Refused(f"{unsure} {HOW}") from None

    def explain(self, kind: Kind, summary: Summary) -> None:
        details = summary.details
        if details.get("cases_shown"):
            record_reading(
                SYSTEM, "case.read", kind.study.pk, details["cases_shown"], page="import"
            )
        for row in details.get("named", []):
            self.say(f"{row['place']}: case {row['case_id']}, {row['about']}")
        for case_id, old, new in details["redated"]:
            self.say(f"The index date of case {case_id} changes from {old or 'none'} to {new}.")
        for decision in details.get("listed", []):
            self._show(decision)
        if (unlisted := details.get("decisions", 0) - len(details.get("listed", []))) > 0:
            self.say(f"{unlisted:,} more are not listed.")
        if details.get("questions"):
            self.say(f"Rows that need an answer: {details['questions']:,}. They are not counted.")
        if details["kept_beside"] and "listed" not in details:
            self.say(
                f"Added, though each could be a correction: {details['kept_beside']:,}. A dry run "
                "lists such rows, and the command `reports` withdraws one."
            )

    def _show(self, decision: dict[str, Any]) -> None:
        self.say("{place} (case {case_id}, {about}): {why}".format_map(decision))
        offers = {}
        for old in decision["candidates"]:
            does = f"moves case {old['case_id']}'s" if old["is_elsewhere"] else "replaces"
            text = as_text([Piece(*piece) for piece in old["difference"]]) or "the same text"
            offers[old["number"]] = f"{does} report {old['number']} ({old['about']}): {text}"
        offers |= {Choice.ADD: "adds it as another report", Choice.SKIP: "leaves it out"}
        for answer, effect in offers.items():
            mark = "*" if answer == decision["answer"] else " "
            self.say(f"  {mark} --answer {decision['key']}={answer}  {effect}")


def _answer(text: str) -> tuple[str, str]:
    key, _, answer = text.partition("=")
    if not (answer.isdecimal() or answer in (Choice.ADD, Choice.SKIP)):
        raise ArgumentTypeError(f"{text} is not KEY=NUMBER, KEY=add or KEY=skip")
    return key, answer
