"""Patients whose notes come, change and go in any order, beside a model of their dated fields."""

import itertools
import shutil
import tempfile
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.core.management import call_command
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from extraction.editing.fields import FieldEdit, save_field
from extraction.schema import built_in_source
from extraction.values import Report
from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.landmark import LandmarkCohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.changes import read_again
from reviewapp.privacy.erasure import erase_case
from reviewapp.privacy.ledger import ledger_file
from reviewapp.studies.corrections import withdraw_report
from reviewapp.studies.landmark import set_landmark
from reviewapp.studies.models import Study
from reviewapp.studies.operations import publish_schema
from tests import datasets, factories
from tests.commands import command
from tests.histories import day

# Each case's first note, which any later one may copy.
FIRST = (
    "This patient was first seen today, after an operation that went as it was meant to. She is "
    "back at work and walks there every morning. ECOG 0. The wound has healed."
)
cases, days = st.sampled_from("AB"), st.sampled_from([20, 70, 130, 220, 400, 610])
sites = st.sampled_from([None, None, "lung", "liver"])


@dataclass
class Model:
    """Days are counted from the first note."""

    notes: dict = field(default_factory=dict)  # by case and day: its ECOG, and any new site
    index_days: dict = field(default_factory=dict)
    # As they were when the adopted run last read them.
    read: dict = field(default_factory=dict)
    read_index_days: dict = field(default_factory=dict)
    rule: str = "latest"
    edited_sites: dict = field(default_factory=dict)

    def ecog(self, case, until=10_000):
        told = [day for day in self.read[case] if day <= until]
        index_day = self.read_index_days[case]
        chosen = {
            "latest": max(told),
            "earliest": min(told),
            "nearest": min(told, key=lambda day: (abs(day - index_day), day)),
        }[self.rule]
        return str(self.read[case][chosen][0])

    def sites(self, case):
        if case in self.edited_sites:
            return self.edited_sites[case]
        latest_first = sorted(self.read[case].items(), reverse=True)
        first_told = {site: day for day, (_, site) in latest_first if site}
        end_of_work_up = self.read_index_days[case] + 30  # what it finds is no recurrence
        return {site: day for site, day in first_told.items() if day > end_of_work_up}

    def erase(self, case):
        for by_case in (self.notes, self.read):
            by_case.pop(case, None)


class HistoryMachine(RuleBasedStateMachine):
    steps = 0

    def __init__(self):
        super().__init__()
        self.model, self.backup, self.numbers = Model(), None, itertools.count(1)
        self.folder = Path(tempfile.mkdtemp())
        factories.study(cases=0, name="Histories", schema_source=built_in_source("follow_up"))

    def teardown(self):
        shutil.rmtree(self.folder)
        call_command("flush", interactive=False, verbosity=0)
        ledger_file().unlink(missing_ok=True)

    @property
    def study(self):
        return Study.objects.get()

    @property
    def keys(self):
        """Those of ECOG and of the recurrences, as they now are."""
        return list(self.study.schema_version.schema.by_key)[:2]

    def send(self, case, when, text):
        index_date = day(self.model.index_days[case], 1)
        factories.history(self.study, case, [Report("note", text, day(when, 1), index_date)])

    @initialize()
    def begin(self):
        for case in "AB":
            self.model.notes[case], self.model.index_days[case] = {0: (0, None)}, 0
            self.send(case, 0, FIRST)
        self.add_or_correct_a_note("A", 220, 2, "lung", copies=True)
        self.read_by_another_rule("latest")

    @rule(case=cases, when=days, ecog=st.integers(0, 4), site=sites, copies=st.booleans())
    def add_or_correct_a_note(self, case, when, ecog, site, copies):
        if case in self.model.notes:
            event = f" CT today shows {site} metastases." if site else ""
            copy = f"\n\n{FIRST}" * copies
            self.send(case, when, f"Edition {next(self.numbers)}. ECOG {ecog}.{event}{copy}")
            self.model.notes[case][when] = ecog, site

    @rule(case=cases)
    def withdraw_the_last_note(self, case):
        if when := max(self.model.notes.get(case, [0])):
            report = self.study.cases.get(identifier=case).reports.get(
                date=day(when, 1), is_current=True
            )
            withdraw_report(actor=SYSTEM, report=report)
            del self.model.notes[case][when]

    @rule(case=cases, when=st.sampled_from([0, 100]))
    def correct_the_index_date(self, case, when):
        if case in self.model.notes:
            self.model.index_days[case] = when
            self.send(case, 0, FIRST)

    @rule(landmark=st.sampled_from([0, 90, 365]))
    def move_the_landmark(self, landmark):
        set_landmark(actor=SYSTEM, study=self.study, days=landmark)

    @rule()
    def read_what_has_changed(self):
        read_again(actor=SYSTEM, study=self.study)
        for run in self.study.runs.all():
            factories.work(run)
        self.catch_up()

    def catch_up(self):
        self.model.read = deepcopy(self.model.notes)
        self.model.read_index_days = dict(self.model.index_days)

    @rule(when=st.sampled_from(["latest", "earliest", "nearest"]))
    def read_by_another_rule(self, when):
        self.publish(self.keys[0], when=when)
        adopt(actor=SYSTEM, source=factories.run(self.study))
        self.model.rule = when
        self.catch_up()

    @rule(which=st.integers(0, 1))
    def rename(self, which):
        self.publish(self.keys[which], key=f"field_{next(self.numbers)}")

    def publish(self, key, /, **changes):
        version = self.study.schema_version
        edit = replace(FieldEdit.of(version.schema.by_key[key]), **changes)
        source = save_field(version.source, key, edit).source
        if source != version.source:
            publish_schema(actor=SYSTEM, study=self.study, source=source)

    @rule(case=cases, when=days)
    def add_a_missed_recurrence(self, case, when):
        if case in self.model.read:
            known = self.model.edited_sites[case] = self.model.sites(case) | {"bone": when}
            typed = "; ".join(f"{site} on {day(at, 1)}" for site, at in known.items())
            datasets.edit(self.study, self.keys[1], typed, case)

    @precondition(lambda self: "B" in self.model.notes)
    @rule()
    def erase(self):
        erase_case(actor=SYSTEM, case=self.study.cases.get(identifier="B"))
        self.model.erase("B")

    @rule()
    def back_up_or_restore(self):
        if self.backup is None:
            self.backup = self.folder / f"{next(self.numbers)}.zip", deepcopy(self.model)
            command("backup", self.backup[0])
            return
        is_erased = "B" not in self.model.notes
        (file, self.model), self.backup = self.backup, None
        command("restore", file)
        if is_erased:
            self.model.erase("B")

    @invariant()
    def the_dataset_and_its_timeline_agree_with_the_model(self):
        type(self).steps += 1
        model, (ecog, recurrences) = self.model, self.keys
        rows, _ = command("export", "Histories", "dataset")
        assert {row["case_id"]: row["value"] for row in rows if row["field"] == ecog} == {
            case: model.ecog(case) for case in model.read
        }
        rows, _ = command("export", "Histories", "timeline")
        expected = [
            (case, key, str(day(when, 1)), str(value))
            for case, notes in model.read.items()
            for key, when, value in [
                *((ecog, when, value) for when, (value, _) in notes.items()),
                *((recurrences, when, site) for site, when in model.sites(case).items()),
            ]
        ]
        assert sorted(tuple(row.values())[:4] for row in rows) == sorted(expected)

    @invariant()
    def a_survival_model_sees_no_note_after_the_landmark(self):
        model, study = self.model, self.study
        cohort = LandmarkCohort(SYSTEM, Sources.current(study), study.landmark_days)
        for case, held in cohort.values[self.keys[0]].items():
            name = study.cases.get(pk=case).identifier
            if model.index_days[name] == model.read_index_days[name]:
                until = model.index_days[name] + study.landmark_days
                assert held.content.text == model.ecog(name, until)
