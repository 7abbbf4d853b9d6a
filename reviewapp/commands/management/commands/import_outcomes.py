import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import tomlkit
from django.db import transaction

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.outcomes.codes import Unsettled
from reviewapp.cohorts.outcomes.importing import import_outcomes
from reviewapp.cohorts.outcomes.mapping import Mapping, Meaning, Unit, make_mapping, parse_mapping
from reviewapp.cohorts.outcomes.proposing import propose
from reviewapp.cohorts.outcomes.reading import Tally, open_outcomes
from reviewapp.commands.base import ProductCommand
from reviewapp.commands.importing import (
    add_dictionary,
    add_encoding,
    add_study_and_schema,
    dictionary_of,
    study_for_import,
)
from reviewapp.errors import Refused
from reviewapp.files.accents import accent_caution
from reviewapp.files.content import decode
from reviewapp.files.dates import DateOrder
from reviewapp.files.redcap_records import labelled
from reviewapp.files.sources import File, only_file, open_path, unpacked
from reviewapp.files.tables import squash
from reviewapp.files.writing import Table

_MEANT = {
    Meaning.YES: "a code for a death or another event",
    Meaning.NO: "a code for alive, or no event",
    Meaning.UNKNOWN: "a code whose rows are to be set aside",
}


class Command(ProductCommand):
    help = "Take in a table of times and events, or of dates. Its other columns become covariates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_study_and_schema(parser)
        parser.add_argument("file", type=Path)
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
        parser.add_argument("--unit", choices=list(map(str, Unit)), help="of the times")
        parser.add_argument("--mapping", type=Path, metavar="FILE", help="TOML, for dates")
        parser.add_argument("--date-order", choices=list(map(str, DateOrder)))
        add_encoding(parser)
        add_dictionary(parser)
        parser.add_argument("--replace", action="store_true", help="drop the earlier outcomes")
        parser.add_argument("--dry-run", action="store_true", help="count, and store nothing")

    def handle(self, *, file: Path, **options: Any) -> None:
        with (
            open_path(file) as packed,
            unpacked(packed, options["encoding"]) as whole,
            labelled(whole, dictionary_of(options)) as source,
        ):
            if caution := accent_caution(whole):
                self.say(caution)
            try:
                self._take_in(only_file(source), options)
            except Unsettled as question:
                answer = shlex.quote(f"{question.heading}={question.code}")
                raise Refused(
                    f"{question} Add --yes {answer} if that is a death or another event, "
                    f"--no {answer} if it is not, or --unknown {answer}."
                ) from None

    @transaction.atomic
    def _take_in(self, source: File, options: dict[str, Any]) -> None:
        study = study_for_import(options["study"], options["schema"])
        given = parse_mapping(decode(options["mapping"].read_bytes())) if options["mapping"] else {}
        given |= {name: options[name] for name in ("id", "unit", "date_order") if options[name]}
        if options["endpoint"]:
            given["times"] = dict(options["endpoint"])
        if not (options["mapping"] or options["endpoint"]):
            given = propose(open_outcomes(source)) | given
            self.say(f"Going by the headings, the mapping is:\n{tomlkit.dumps(given)}")
        elif "id" not in given:
            given["id"] = propose(open_outcomes(source))["id"]
            self.say(f"Case ids are taken from the column {given['id']}; --id names another.")
        for rule in given.get("times", {}).values() if options["last_seen"] else ():
            rule["last_seen"] = options["last_seen"]
        mapping = _with_codes(make_mapping(given), options)
        result = import_outcomes(
            actor=SYSTEM,
            study=study,
            rows=open_outcomes(source, mapping),
            mapping=mapping,
            replace=options["replace"],
        )
        transaction.set_rollback(options["dry_run"])
        for sentence in result.reading.meanings:
            self.say(sentence)
        for each in result.reading.remarks:
            case = f" (case {each.identifier})" if each.identifier else ""
            self.say(f"{each.get_kind_display()}: {each.place}{case}, {each.text}.")
        new, unchanged, changed = result.changes
        stored = " Nothing was stored." * options["dry_run"]
        self.say(f"Cases: {new:,} new, {unchanged:,} unchanged, {changed:,} changed.{stored}")
        tallies = result.reading.tallies.values()
        self.print_table(Table([each.name for each in fields(Tally)], map(astuple, tallies)))


def _with_codes(mapping: Mapping, options: dict[str, Any]) -> Mapping:
    parts = mapping.model_dump()
    rules = parts["times"] | parts["events"]
    for meaning in Meaning:
        for heading, code in options[meaning]:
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
