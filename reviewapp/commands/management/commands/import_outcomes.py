import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomlkit

from reviewapp.cohorts.outcomes.codes import Unsettled
from reviewapp.cohorts.outcomes.mapping import Mapping, Meaning, Unit, make_mapping, parse_mapping
from reviewapp.cohorts.outcomes.proposing import propose
from reviewapp.cohorts.outcomes.reading import Tally, open_outcomes
from reviewapp.commands.importing import ImportCommand
from reviewapp.errors import Refused
from reviewapp.files.content import decode
from reviewapp.files.sources import File
from reviewapp.files.tables import squash
from reviewapp.files.writing import Table
from reviewapp.imports.kinds import Kind, Outcomes, Summary

_MEANT = {
    Meaning.YES: "a code for a death or another event",
    Meaning.NO: "a code for alive, or no event",
    Meaning.UNKNOWN: "a code whose rows are to be set aside",
}


class Command(ImportCommand):
    help = "Take in a table of times and events, or of dates. Its other columns become covariates."
    kind = Outcomes

    def add_column_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--id", metavar="COLUMN", help="of the case ids")
        parser.add_argument(
            "--endpoint", type=_endpoint, nargs="+", action="extend", metavar="NAME=TIME:EVENT"
        )
        parser.add_argument(
            "--last-seen", metavar="COLUMN", help="the time of those without the event, if apart"
        )
        for meaning, words in _MEANT.items():
            parser.add_argument(
                f"--{meaning}",
                type=_code,
                action="append",
                default=[],
                metavar="COLUMN=CODE",
                help=words,
            )
        parser.add_argument("--cause-of-death", metavar="COLUMN", help="kept, but as no variable")
        parser.add_argument("--unit", choices=list(map(str, Unit)), help="of the times")
        parser.add_argument("--mapping", type=Path, metavar="FILE", help="TOML, for dates")

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--replace", action="store_true", help="drop the earlier outcomes")

    def handle(self, **given: Any) -> None:
        try:
            super().handle(**given)
        except Unsettled as question:
            answer = shlex.quote(f"{question.heading}={question.code}")
            raise Refused(
                f"{question} Add --yes {answer} if that is a death or another event, "
                f"--no {answer} if it is not, or --unknown {answer}."
            ) from None

    def settle_table(self, kind: Kind, table: File) -> None:
        """What the arguments leave unsaid is taken from the headings."""
        given = self.given
        parts = parse_mapping(decode(given["mapping"].read_bytes())) if given["mapping"] else {}
        parts |= {
            name: given[name]
            for name in ("id", "unit", "date_order", "cause_of_death")
            if given[name]
        }
        if given["endpoint"]:
            parts["times"] = dict(given["endpoint"])
        if not (given["mapping"] or given["endpoint"]):
            parts = propose(open_outcomes(table)) | parts
            self.say(f"Going by the headings, the mapping is:\n{tomlkit.dumps(parts)}")
        elif "id" not in parts:
            parts["id"] = propose(open_outcomes(table))["id"]
            self.say(f"Case ids are taken from the column {parts['id']}; --id names another.")
        if given["last_seen"]:
            for rule in parts.get("times", {}).values():
                rule["last_seen"] = given["last_seen"]
        mapping = _with_codes(make_mapping(parts), given)
        kind.options = kind.options.model_copy(update={"outcomes": mapping.model_dump()})

    def explain(self, kind: Kind, summary: Summary) -> None:
        for sentence in summary.details["meanings"]:
            self.say(sentence)
        for remark in summary.remarks:
            case = f" (case {remark.identifier})" if remark.identifier else ""
            self.say(f"{remark.get_kind_display()}: {remark.place}{case}, {remark.text}.")

    def show_counts(self, summary: Summary, source_name: str) -> None:
        new, unchanged, changed = summary.changes
        self.say_tally(f"Cases: {new:,} new, {unchanged:,} unchanged, {changed:,} changed")
        tallies = [list(tally.values()) for tally in summary.details["tallies"]]
        self.print_table(Table([column.name for column in fields(Tally)], tallies))


def _with_codes(mapping: Mapping, given: dict[str, Any]) -> Mapping:
    parts = mapping.model_dump()
    rules = parts["times"] | parts["events"]
    for meaning in Meaning:
        for heading, code in given[meaning]:
            names = [s.name for s in mapping.statuses if squash(s.heading) == squash(heading)]
            if not names:
                raise Refused(f"No endpoint takes its status from {heading}.")
            for name in names:
                rules[name][meaning] += (code,)
    return make_mapping(parts)


def _code(text: str) -> tuple[str, str]:
    if match := re.fullmatch("(.+)=(.+)", text):
        return match[1], match[2]
    raise ArgumentTypeError(f"{text} is not COLUMN=CODE, as status=0 would be")


def _endpoint(text: str) -> tuple[str, dict[str, str]]:
    if match := re.fullmatch("(.+?)=(.+):(.+)", text):
        return match[1], {"time": match[2], "event": match[3]}
    raise ArgumentTypeError(f"{text} is not NAME=TIME:EVENT, as OS=days:dead would be")
