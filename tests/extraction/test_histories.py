"""Dated fields and records, as `patterns` and a model read them."""

import datetime
import json
import random
from dataclasses import replace

import pytest

from extraction.llm.memory import Memory
from extraction.llm.passages import render
from extraction.llm.pipeline import ask_model, extract_case
from extraction.llm.plan import make_plan
from extraction.llm.sentences import split_sentences
from extraction.llm.server import History, Server
from extraction.patterns.reader import read_case
from extraction.resolve.notes import Notes
from extraction.schema import built_in_schema, parse_schema
from extraction.values import Report, State
from tests import histories
from tests import stand_in as misbehave
from tests.histories import FORTY_NOTES, day, forty_notes, many_notes
from tests.stand_in import StandIn

SCHEMA = built_in_schema("follow_up")
OWN = """
name = "own"
title = "Own"
[[fields]]
key = "ecog"
label = "ECOG"
type = "number"
integer = true
definition = "ECOG."
cues = ["ECOG"]
[[fields]]
key = "spread"
label = "Spread"
type = "choice"
options = [{ value = "yes" }, { value = "no" }]
definition = "Metastases."
cues = ["metastas"]
[[fields]]
key = "spread_on"
label = "Date of spread"
type = "date"
definition = "When metastases were found."
cues = ["metastas"]
"""


def own(**rules):
    tables = "".join(f'[merging.{key}]\nrule = "{rule}"\n' for key, rule in rules.items())
    return parse_schema(OWN + tables)


def notes(*texts, index_date=None):
    """Every three months from 7 January 2019, unless a text comes with its own date."""
    pairs = [
        text if isinstance(text, tuple) else (text, day(at, 91)) for at, text in enumerate(texts)
    ]
    return [Report("note", text, date, index_date) for text, date in pairs]


def answers(values):
    return {key: value.content.answer for key, value in values.items()}


def series(value):
    return [(one.about and one.about.stored, one.value.text) for one in value.candidates]


@pytest.fixture
def ollama():
    with StandIn() as stand_in:
        yield stand_in


def ask(ollama, reports, schema=SCHEMA, memory=None, **options):
    server = Server(ollama.host)
    plan = make_plan(schema, server.describe(ollama.model), **options)
    return ask_model(plan, schema, reports, {}, server, History(), memory or Memory())


@pytest.mark.parametrize("seed", range(3))
def test_forty_notes_come_out_right_with_both_engines_in_any_order(ollama, seed):
    patient = forty_notes()
    patient.teach(ollama)
    reports = random.Random(seed).sample(patient.notes, 40)
    for values in (read_case(SCHEMA, reports), ask(ollama, reports)):
        assert answers(values) == FORTY_NOTES
        assert series(values["ecog_status"]) == [(str(day(at)), str(at // 10)) for at in range(40)]
        assert not [flag for value in values.values() for flag in value.flags]
        [recurrence] = values["recurrences"].candidates
        assert len({span.report for span in recurrence.value.evidence}) == 26
        first = recurrence.value.evidence[0]
        assert "CT today shows metastases" in reports[first.report].text[first.start : first.end]


@pytest.mark.parametrize(
    ("rule", "expected"), [("latest", "3"), ("earliest", "0"), ("nearest", "1")]
)
def test_each_rule_keeps_its_own_note(rule, expected):
    reports = notes("ECOG 0.", "ECOG 1.", "ECOG 2.", "ECOG 3.", index_date=day(4))
    assert read_case(own(ecog=rule), reports[::-1])["ecog"].text == expected


def test_nearest_needs_an_index_date_only_where_answers_differ():
    schema = own(ecog="nearest")
    assert read_case(schema, notes("ECOG 1.", "ECOG 1."))["ecog"].text == "1"
    assert "no index date" in read_case(schema, notes("ECOG 1.", "ECOG 2."))["ecog"].detail


@pytest.mark.parametrize("rule", ["latest", "earliest"])
def test_an_undated_note_is_never_silently_first_or_last(rule):
    value = read_case(own(ecog=rule), notes(("ECOG 4.", None), "ECOG 1."))["ecog"]
    assert value.text == "1"
    assert "An undated note gave 4" in value.flags[0].message
    alone = read_case(own(ecog=rule), notes(("ECOG 4.", None)))["ecog"]
    assert f"may not be the {rule}" in alone.flags[0].message


FORM = (
    "She was seen in the clinic with her usual list of medicines, which was checked and is as "
    "before. ECOG {}. Examination of the mouth and neck was done in full, and bloods were sent."
)
OLD = (
    "She walks her dog five miles daily and runs the village shop without help from anybody. "
    "ECOG 0. She hopes to keep the shop open through her treatment."
)


@pytest.mark.parametrize(
    ("texts", "latest"),
    [
        ([FORM.format(1), FORM.format(2), FORM.format(1)], "1"),
        (["ECOG 1.", "ECOG 2.", "ECOG 1."], "1"),
        ([OLD, "ECOG 3.", f"Telephone call.\n{OLD}"], "3"),
        ([OLD, f"Now ECOG 2.\n\n{OLD}"], "2"),
        (["Fit, ECOG 0.", "ECOG 2 today. Fit, ECOG 0.", "Fit, ECOG 0. Bloods sent."], "2"),
        (["ECOG 2.", "At diagnosis she was ECOG 0."], "2"),
        (["ECOG 2.", "ECOG was 1 in December 2018."], "2"),
        (["ECOG 3, down from ECOG 1 at baseline."], "3"),
        (["ECOG 2.", "ECOG has improved from 2 to 1."], "1"),
        (["ECOG was 1 last March, now 2."], "2"),
    ],
)
def test_only_news_changes_the_latest(texts, latest):
    assert read_case(own(ecog="latest"), notes(*texts))["ecog"].text == latest


def test_an_event_answers_a_flag_and_a_date_from_cues_alone():
    reports = notes("No metastases.", "CT today shows metastases.", "Metastases are stable.")
    values = read_case(own(spread="latest", spread_on="earliest"), reports)
    assert (values["spread"].text, values["spread_on"].text) == ("yes", "2019-04-08")
    assert series(values["spread"])[0] == ("2019-01-07", "no")


def test_a_plain_date_field_resolves_words_against_its_report_with_both_engines(ollama):
    reports = notes("Well.", "A scan last March showed metastases.")
    ollama.answers["spread_on"] = ["last March", 2]
    for values in (read_case(own(), reports), ask(ollama, reports, own())):
        assert (values["spread_on"].text, values["spread_on"].flags) == ("2019-03", ())
    assert "# Report 2: note, dated 2019-04-08" in ollama.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["No evidence of recurrence."], "none"),
        (["Suspicious for recurrence. We discussed the risk of relapse."], "Not inferred"),
        (["Metastatic carcinoma in 2 of 20 lymph nodes. Recurrent pneumonia."], "Not inferred"),
        (["Her mother had bone metastases."], "Not inferred"),
        (["CT neck on 3 December showed pulmonary metastases."], "lung (2018-12-03)"),
        (
            ["Resected in 2017, and the cancer has now come back in the liver."],
            "liver (2019-01-07)",
        ),
        (["Recurrence confirmed today.", "The recurrence is in the liver."], "liver (2019-01-07)"),
        (["Liver metastases.", "Hepatic relapse was found last December."], "liver (2018-12)"),
        (
            ["CT today: lung mets.", "Well.", "Well.", "PET today shows lung mets."],
            "lung (2019-01-07)",
        ),
        (["Lung mets today.", "New bone metastases."], "lung (2019-01-07); bone (2019-04-08)"),
        (["Local recurrence in May 2016 and again in 2018."], "local (2016-05); local (2018)"),
        (
            ["Local relapse today.", "No recurrence.", "Well.", "Biopsy today: local recurrence."],
            "local (2019-01-07); local (2019-10-07)",
        ),
        ([("History of a lung recurrence.", None)], "lung"),
    ],
)
def test_an_event_is_one_record_however_often_it_is_told(texts, expected):
    assert read_case(SCHEMA, notes(*texts))["recurrences"].content.answer == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Will start nivolumab next week. Not a candidate for cisplatin."], "Not inferred"),
        (["Well.", "Current treatment: nivolumab."], "nivolumab (2019-04-08)"),
        (["Treatment changed to nivolumab."], "nivolumab (2019-01-07)"),
        (
            ["Changed from afatinib to osimertinib yesterday."],
            "afatinib (to 2019-01-06); osimertinib (2019-01-06)",
        ),
        (["PLAN:\n- Radiotherapy with weekly cisplatin."], "Not inferred"),
        (["Received cisplatin from March to May 2018."], "cisplatin (2018-03 to 2018-05)"),
        (["Continues on lenvatinib.", "On lenvatinib since June 2018."], "lenvatinib (2018-06)"),
        (
            ["C1D1 docetaxel.", "Chemotherapy was stopped today."],
            "docetaxel (2019-01-07 to 2019-04-08)",
        ),
        (
            ["Started carboplatin + pembro today.", "Continues maintenance pembrolizumab."],
            "carboplatin + pembrolizumab (2019-01-07)",
        ),
        (
            ["Started Taxol today.", "Started Taxol today. Taxol stopped.", "Started Taxol today."],
            "paclitaxel (2019-01-07 to 2019-04-08)",
        ),
        (
            ["Started Taxol today.", "Taxol stopped today.", "Well.", "Started Taxol today."],
            "paclitaxel (2019-01-07 to 2019-04-08); paclitaxel (2019-10-07)",
        ),
        (
            ["Cisplatin was stopped on 2 January because of tinnitus and cetuximab was started."],
            "cisplatin (to 2019-01-02); cetuximab (2019-01-07)",
        ),
    ],
)
def test_a_regimen_is_one_record_from_its_start_to_its_end(texts, expected):
    assert read_case(SCHEMA, notes(*texts))["therapy_lines"].content.answer == expected


def test_disease_that_was_there_at_diagnosis_is_no_recurrence():
    texts = ("Staging shows lung metastases.", "Lung metastases are stable.", "New bone mets.")
    reports = notes(*texts, index_date=day(0))
    nodes = Report("pathology", "Metastatic carcinoma in two of nine lymph nodes.", day(2), day(0))
    assert read_case(SCHEMA, [*reports, nodes])["recurrences"].text == "bone (2019-07-08)"


def test_only_dated_fields_read_a_late_report(ollama):
    early, late = notes("ECOG 0. No metastases.", "ECOG 3. Metastases: yes.")
    reports, schema = [early, replace(late, is_late=True)], own(ecog="latest", spread="last")
    assert answers(read_case(schema, reports)) == {
        "ecog": "3",
        "spread": "no",
        "spread_on": "Not inferred",
    }
    ask(ollama, reports, schema)
    seen = {"ecog" in one["format"]["properties"]: json.dumps(one) for one in ollama.requests}
    assert "ECOG 3" in seen[True]
    assert "ECOG 3" not in seen[False]


@pytest.mark.slow
def test_cost_follows_what_is_new(ollama):
    patient, first = many_notes(301), Memory()
    patient.teach(ollama)
    *old, new = patient.notes
    copied = sum(copy.end - copy.start for copy in Notes(old, SCHEMA.dated_fields).copies)
    written = sum(len(note.text) for note in old)
    assert 0.58 < copied / written < 0.62
    assert len(ask(ollama, old, memory=first)["ecog_status"].candidates) == 300
    sent = sum(len(part["content"]) for one in ollama.requests for part in one["messages"])
    # The least that reading every note could cost: their text as it is shown, and no definitions.
    assert sent <= 0.5 * len(render(split_sentences(old)))

    def calls_after(reports):
        ollama.requests.clear()
        values = ask(ollama, reports, memory=Memory([(1, first.new)]))
        return len(ollama.requests), values["ecog_status"]

    assert calls_after(old)[0] == 0
    calls, value = calls_after([*old, new])
    assert (calls, value.detail) == (1, f"as of {new.date}")
    assert calls_after([replace(new, date=datetime.date(2020, 1, 1)), *old])[0] == 1


def test_a_failed_note_is_retried_alone_and_the_others_are_kept(ollama):
    patient, first = forty_notes(), Memory()
    patient.teach(ollama)

    def fail_on_one(exchange):
        is_bad = "Visit 6." in exchange.body["messages"][-1]["content"]
        (misbehave.invalid if is_bad else misbehave.answer)(exchange)

    ollama.behaviour = fail_on_one
    values = ask(ollama, patient.notes, memory=first)
    assert values["ecog_status"].text == "3"
    assert "could not be read" in values["ecog_status"].flags[0].message
    assert values["recurrences"].state is State.FAILED  # the note could have told of another
    ollama.behaviour = None
    ollama.requests.clear()
    assert answers(ask(ollama, patient.notes, memory=Memory([(1, first.new)]))) == FORTY_NOTES
    [retry] = ollama.requests
    assert retry["messages"][-1]["content"].count("# Report") == 1


def test_one_bad_reply_fails_nothing_and_a_broken_model_is_not_asked_of_every_note(ollama):
    patient = forty_notes()
    patient.teach(ollama)
    ollama.script = [None, misbehave.cut_off]
    assert answers(ask(ollama, patient.notes)) == FORTY_NOTES
    ollama.behaviour = misbehave.empty
    ollama.requests.clear()
    assert {value.state for value in ask(ollama, patient.notes).values()} == {State.FAILED}
    assert len(ollama.requests) < 15


def test_a_note_that_is_too_long_for_one_call_is_read_whole(ollama):
    patient = many_notes(1, new=400)
    patient.teach(ollama)
    server = Server(ollama.host)
    plan = make_plan(SCHEMA, server.describe(ollama.model), context=4096)
    value = extract_case(plan, SCHEMA, patient.notes, server)[histories.KEYS[0]]
    assert len(ollama.requests) > 3
    assert (
        patient.notes[0].text[value.evidence[0].start : value.evidence[0].end].endswith("ECOG 0.")
    )


@pytest.mark.parametrize(
    ("text", "ecog"),
    [("Rash. PS1", "1"), ("PS3. Supportive care.", "3"), ("Criteria met: PS3, PM2.", "")],
)
def test_a_performance_status_needs_no_space(text, ecog):
    assert read_case(SCHEMA, notes(text))["ecog_status"].text == ecog


def test_a_list_of_earlier_regimens_is_no_further_regimen():
    told = notes(
        "Started FOLFIRI, cetuximab and irinotecan today.",
        "Started FOLFOX/bevacizumab today.",
        "Started Lonsurf today.",
        "Cycle 2 trifluridine/tipiracil.",
        "Previous treatment: FOLFIRI + cetuximab, FOLFOX + bevacizumab, Lonsurf.",
    )
    records = read_case(SCHEMA, told)["therapy_lines"].content.records
    assert [(len(record.terms), record.start.stored) for record in records] == [
        (3, "2019-01-07"),
        (2, "2019-04-08"),
        (1, "2019-07-08"),
    ]
