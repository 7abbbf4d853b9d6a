import datetime

from django.conf import settings

from extraction.patterns.reader import read_case
from extraction.schema import built_in_schema
from extraction.values import Report
from reviewapp.example.histories import Wording
from reviewapp.example.synthetic import DIAGNOSIS_DATE, make_cases

FOLDER = settings.ASSETS / "fixtures" / "example"


def test_patterns_find_what_the_examples_histories_tell():
    wording, schema = Wording.load(FOLDER / "histories.toml"), built_in_schema("follow_up")
    recurred = []
    for case in make_cases(12, seed=2026, phrases=FOLDER, facts=[DIAGNOSIS_DATE]):
        rows = list(wording.rows([case], seed=2026))
        assert rows[0]["index_date"][:4] in case.reports[0].text
        notes = [
            Report(
                row["kind"],
                row["text"],
                *(datetime.date.fromisoformat(row[name]) for name in ("date", "index_date")),
            )
            for row in rows
        ]
        values = read_case(schema, notes)
        told = [note.date for note in notes if "This visit" in note.text]
        [event] = values["recurrences"].content.records
        lines = values["therapy_lines"].content.records
        assert told[4] < event.start.first < lines[0].start.first
        assert all(line.start and line.end for line in lines)
        assert len(lines) == sum(one.split()[0] in notes[-1].text for one in wording.regimens)
        recurred.append(event.what)
    assert set(recurred) == set(wording.sites)
