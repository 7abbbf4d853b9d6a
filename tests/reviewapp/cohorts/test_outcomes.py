import pytest
from django.core.management import CommandError

from reviewapp.cohorts.outcomes.mapping import make_mapping
from reviewapp.errors import Refused
from tests import factories, needs
from tests.commands import command

pytestmark = pytest.mark.django_db
DATES = "id,Diagnosis date,Last follow-up,Status,Date of death,Local,Date local,Date distant\n"


@pytest.fixture
def study():
    return factories.study(cases=0)


def stored(study):
    """Each case's endpoints, as (days, event) or the reason that they were set aside."""
    return {
        row.case.identifier: {
            name: time if isinstance(time, str) else (round(time[0] * 30.4375), time[1])
            for name, time in row.endpoints.items()
        }
        for row in study.outcome_tables.first().rows.all()
    }


def remarks(result):
    return [(each.identifier, each.kind, each.text) for each in result.outcomes.remarks]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("2020-01-31,Alive,,,,", [(30, False)] * 4),
        ("2020-01-11,Dead,2020-01-21,,,", [(20, True)] * 3 + [(20, False)]),
        ("2020-01-31,Alive,,Yes,2020-01-06,", [(30, False), (5, True), (5, True), (30, False)]),
        ("2020-01-31,Alive,,,,2020-01-08", [(30, False), (7, True), (30, False), (7, True)]),
        (
            "2020-01-31,Alive,,Persistent,2020-01-01,",
            [(30, False), (0, True), (0, True), (30, False)],
        ),
        ("2020-01-31,Alive,,Possible,2020-01-06,", [(30, False)] * 4),
    ],
)
def test_the_papers_four_endpoints_come_from_dates(study, row, expected):
    factories.outcomes(study, f"{DATES}A,2020-01-01,{row}")
    assert stored(study)["A"] == dict(zip(["OS", "DFS", "LFS", "DistFS"], expected, strict=True))


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ("Alive,,Yes,2019-12-01,", "for DFS, LFS: Date local is before Diagnosis date"),
        ("Alive,,Perhaps,,", "for DFS, LFS: Local is “Perhaps”, which is not a known event code"),
        ("Alive,,Yes,,", "for DFS, LFS: Local is “Yes”, but Date local is blank"),
        ("Alive,,No,2020-01-05,", "for DFS, LFS: Local is “No”, but Date local has a date"),
        ("Dead,2020-01-09,,,2020-01-10", "for DistFS: Date distant is after the death"),
        (
            "Alive,,,,unknown",
            "for DFS, DistFS: Date distant is “unknown”, so the event is not known",
        ),
        ("Alive,,,,2020-02-30", "for DFS, DistFS: “2020-02-30” is not a whole, possible date"),
    ],
)
def test_what_is_impossible_is_listed_and_costs_only_its_own_endpoints(study, row, text):
    result = factories.outcomes(study, f"{DATES}A,2020-01-01,2020-01-31,{row}")
    assert remarks(result) == [("A", "set_aside", text)]
    assert not isinstance(stored(study)["A"]["OS"], str)
    assert study.outcome_tables.get().remarks.get().text == text


def test_a_row_that_loses_two_endpoints_for_two_causes_is_set_aside_once(study):
    result = factories.outcomes(study, "id,OS days,OS,PFI days,PFI\nA,,1,,0\nB,3,1,2,0")
    assert [each for each in remarks(result) if each[1] == "set_aside"] == [
        ("A", "set_aside", "for OS: OS days is blank; for PFI: PFI days is blank")
    ]


def test_duplicates_and_ids_without_a_report_are_listed_and_ids_stay_text(study):
    for case_id in ("001017", "12E3", "NA", "twin"):
        factories.reports(study, case_id, pathology="Seen.")
    rows = ["001017,1,1", "1017,2,1", "12E3,3,0", "12E3,3,0", "NA,4,0", "twin,5,0", "twin,6,0"]
    result = factories.outcomes(study, "\n".join(["id,OS days,OS", *rows]))
    assert {key: each["OS"][0] for key, each in stored(study).items()} == {
        "001017": 1,
        "1017": 2,
        "12E3": 3,
        "NA": 4,
    }
    assert remarks(result) == [
        ("12E3", "set_aside", "it is a duplicate of row 4"),
        *[("twin", "set_aside", "its id is a duplicate, on rows that differ")] * 2,
        ("1017", "no_report", "no report has this id; is it 001017?"),
    ]


def test_what_a_file_leaves_ambiguous_is_refused_until_the_mapping_settles_it(study):
    coded = "id,OS days,OS\nA,10,1\nB,20,2"
    with pytest.raises(Refused, match=r"“1” .* and “2” .* dead or alive"):
        factories.outcomes(study, coded)
    dated = f"{DATES}A,03/04/2019,05/06/2019,,,,,"
    with pytest.raises(Refused, match="day or the month first"):
        factories.outcomes(study, dated)
    with pytest.raises(Refused, match="days, months or years"):
        factories.outcomes(study, "id,OS.time,OS\nA,10,1")
    assert not study.cases.exists()
    factories.outcomes(
        study, coded, times={"OS": {"time": "OS days", "event": "OS", "yes": ["2"], "no": ["1"]}}
    )
    assert stored(study) == {"A": {"OS": (10, False)}, "B": {"OS": (20, True)}}
    factories.outcomes(study, dated, date_order="day-first")
    assert stored(study)["A"]["OS"] == (63, False)


def test_a_second_file_adds_to_the_first_unless_it_replaces_it(study):
    first = "id;OS months;OS;Age\nA;1,5;1;61,5\nB;2;0;70"
    factories.outcomes(study, first)
    assert (factories.outcomes(study, first).changes.unchanged, study.outcome_tables.count()) == (
        2,
        1,
    )
    second = "id,PFI days,PFI\nA,9,1\nC,8,0"
    result = factories.outcomes(study, second)
    assert (result.changes.new, result.changes.changed) == (1, 1)
    assert stored(study)["A"] == {"OS": (46, True), "PFI": (9, True)}
    assert study.outcome_tables.first().rows.get(case__identifier="A").covariates == {"Age": 61.5}
    assert factories.outcomes(study, second, replace=True).removed == 1
    assert stored(study) == {"A": {"PFI": (9, True)}, "C": {"PFI": (8, False)}}


def test_times_as_the_first_release_stored_them_are_unchanged_by_the_same_file(study):
    table = "id,OS days,OS\nA,9,1"
    factories.outcomes(study, table)
    rows = study.outcome_tables.get().rows
    rows.update(endpoints={"OS": rows.get().endpoints["OS"][:3]})
    assert factories.outcomes(study, table).changes.unchanged == 1
    assert study.outcome_tables.count() == 1


def test_a_mapping_file_names_another_endpoint_and_a_dry_run_stores_nothing(tmp_path):
    (tmp_path / "a.csv").write_text("who,from,seen,tube\nA,2020-01-01,2020-03-01,2020-01-11")
    (tmp_path / "a.toml").write_text(
        'id = "who"\norigin = "from"\nlast_seen = "seen"\n'
        'events.tube.date = "tube"\nendpoints.Feeding = ["tube"]'
    )
    arguments = ["import_outcomes", "s", tmp_path / "a.csv", "--mapping", tmp_path / "a.toml"]
    (tally,), _ = command(*arguments, "--dry-run")
    assert (tally["endpoint"], tally["kept_events"]) == ("Feeding", "1")
    with pytest.raises(CommandError, match="no study named"):
        command("export", "s", "cohort")
    with pytest.raises(CommandError, match="no column named absent"):
        command(*arguments, "--id", "absent")


@pytest.mark.slow
def test_radcure_imports_as_it_is():
    rows, said = command("import_outcomes", "radcure", needs.shared("data/radcure/clinical.xlsx"))
    assert [
        [row[each] for each in ("endpoint", "rows", "events", "negative", "zero")] for row in rows
    ] == [
        ["OS", "3346", "1058", "0", "0"],
        ["DFS", "3346", "1286", "3", "76"],
        ["LFS", "3346", "1215", "1", "73"],
        ["DistFS", "3346", "408", "2", "4"],
    ]
    assert said.count("is before RT Start") == 3


@pytest.mark.parametrize(
    ("table", "days"),
    [
        ("id;os_days;os;weight\nA;1.234;1;70,5\nB;9;0;80", {"OS": (1234, True)}),
        ("id,a days,a,b months,b\nA,10,1:DECEASED,2,0:LIVING", {"a": (10, True), "b": (61, False)}),
    ],
)
def test_the_file_settles_its_own_marks_units_and_codes(study, table, days):
    factories.outcomes(study, table)
    assert stored(study)["A"] == days


@pytest.mark.parametrize(
    ("table", "mapping", "words"),
    [
        ("", {}, "holds no table"),
        ("id;os_days;os\nA;1.234;1\nB;9;0", {}, "decimals or thousands"),
        ("id,a days,a,b months,b\nA,1,1,2,0", {"unit": "days"}, "b months does not seem"),
        (
            "id,days,censored\nA,1,1",
            {"times": {"OS": {"time": "days", "event": "censored"}}},
            "in the column censored",
        ),
        (f"{DATES}A,2020-01-01,9999-12-31,,,,,", {}, "in the future"),
        (f"{DATES}A,1900-01-01,2020-01-01,,,,,", {}, "placeholder"),
    ],
)
def test_what_would_give_wrong_times_is_refused(study, table, mapping, words):
    with pytest.raises(Refused, match=words):
        factories.outcomes(study, table, **mapping)


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        ({"id": ""}, "say which column holds the case ids"),
        ({"id": "id", "times": {"OS": {"time": "days"}}}, "which column holds the event of OS"),
        (
            {"id": "id", "events": {"local": {"date": "", "status": "Local"}}},
            "“local” needs a date",
        ),
    ],
)
def test_a_column_that_the_mapping_lacks_is_asked_for(mapping, words):
    with pytest.raises(Refused, match=words):
        make_mapping(mapping)


def test_a_later_file_overrides_whatever_the_letter_case_of_its_headings(study):
    factories.outcomes(study, "id,os_days,os_event,age\nA,10,0,36")
    factories.outcomes(study, "ID,OS days,OS event,Age\nA,20,1,63")
    assert study.outcome_tables.first().rows.get().covariates == {"age": 63}
    assert stored(study) == {"A": {"OS": (20, True)}}


def test_an_event_column_that_the_mapping_passes_over_is_named(study):
    result = factories.outcomes(
        study, DATES.replace("Date distant", "Progression") + "A,2020-01-01,2020-02-01"
    )
    assert remarks(result) == [
        ("", "doubt", "Progression may hold an event, but no endpoint uses it")
    ]


REGISTRY = "id,Surgery date,Last contact,Vital status"


def test_one_date_of_last_contact_or_death_keeps_the_living(study):
    rows = [
        f"{id_},2020-01-01,2020-01-31,{status}"
        for id_, status in [("A", "Dead"), ("B", "Alive"), ("C", "")]
    ]
    factories.outcomes(study, "\n".join([REGISTRY, *rows]))
    found = stored(study)
    assert (found["A"], found["B"]) == ({"OS": (30, True)}, {"OS": (30, False)})
    assert "does not say whether" in found["C"]["OS"]


def test_the_last_contact_is_not_taken_for_a_death_that_has_its_own_column(study):
    with pytest.raises(Refused, match="name at least one endpoint"):
        factories.outcomes(study, f"{REGISTRY},DOD\nA,2020-01-01,2020-01-31,Dead,2020-06-01")


@pytest.mark.parametrize(
    ("death", "words"),
    [
        ({"date": "", "status": "Vital status"}, "“death” needs a date column"),
        ({"date": "Last contact"}, "“death” needs a status"),
    ],
)
def test_half_an_event_is_refused_in_plain_words(death, words):
    dates = {"id": "id", "origin": "Surgery date", "last_seen": "Last contact"}
    with pytest.raises(Refused, match=words):
        make_mapping(dates | {"events": {"death": death}})
