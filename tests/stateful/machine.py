"""One study through any sequence of what people do to it, beside a model of its dataset."""

import html
import itertools
import random
import re
import shutil
import sys
import tempfile
import traceback
from contextlib import ExitStack, suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from django.core.management import call_command
from django.test import Client, override_settings
from django.urls import reverse
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.work import AnalysisJobs
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.benchmarking.trials import compare, start_trial, why_outdated
from reviewapp.checking.checks import open_checks, save_check, submit_checks, waiting_for
from reviewapp.checking.sharing import NothingLeft
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.filters import Condition, store_filter
from reviewapp.cohorts.making import make_variable
from reviewapp.cohorts.recipes import regrouping
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets import adopting
from reviewapp.datasets.changes import read_again
from reviewapp.datasets.editing import undo_edit
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.jobs.working import work_out_of_turn
from reviewapp.privacy.erasure import erase_case
from reviewapp.privacy.ledger import ledger_file
from reviewapp.references.adjudication import disputes_of, settle
from reviewapp.references.models import Reference, ReferenceAdoption
from reviewapp.references.operations import freeze_reference
from reviewapp.references.samples import declared_samples, sample_of
from reviewapp.references.standings import items_of, standings_of
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.forecast import forecast_of_owed
from reviewapp.runs.models import RunAdoption
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.values import reused_values
from reviewapp.studies.landmark import set_landmark
from reviewapp.studies.models import Study
from reviewapp.studies.operations import publish_schema
from tests import checking, datasets, factories, references
from tests.commands import command
from tests.stateful.crawling import crawl
from tests.stateful.model import (
    ANSWERS,
    READ_BY_PATTERNS,
    SCHEMA,
    SILENT,
    Adoption,
    Model,
    Source,
)
from tests.stateful.reader import Reader

CASES = ("A", "B", "C", "D")
FOREIGN = "Z"  # a patient of whom the study has no report
RUNS = ("patterns", "imported")
pick = st.integers(0, 11)
keys = st.sampled_from(list(ANSWERS))
items = keys.flatmap(
    lambda key: st.tuples(
        st.sampled_from([*CASES, FOREIGN]), st.just(key), st.sampled_from(ANSWERS[key])
    )
)
reports = st.fixed_dictionaries({key: st.sampled_from(ANSWERS[key]) for key in READ_BY_PATTERNS})


def one_of(things, number):
    things = list(things)
    return things[number % len(things)]


def question(run, fields, case, key):
    """What makes a verdict the same one again: the report's edition and the field's definition."""
    return case, key, run.read[case], fields[key].definition


class StudyMachine(RuleBasedStateMachine):
    steps = 0

    def __init__(self):
        super().__init__()
        self.model, self.backup = Model(), None
        self.numbers, self.chance = itertools.count(1), random.Random(0)
        self.folder = Path(tempfile.mkdtemp())
        self.cleanup = ExitStack()
        self.reader = self.cleanup.enter_context(Reader())
        self.cleanup.enter_context(override_settings(OLLAMA_HOSTS=[self.reader.host]))
        study = factories.study(cases=0, name="Stateful", schema_source=SCHEMA)
        self.coordinator = factories.member(study, "coordinator").pk
        self.panel = [factories.member(study, "reviewer").pk for _ in range(3)]

    def teardown(self):
        if sys.exception():  # before Hypothesis tries the sequence again, which may end otherwise
            traceback.print_exc(file=sys.stdout)
        self.cleanup.close()
        shutil.rmtree(self.folder)
        call_command("flush", interactive=False, verbosity=0)
        ledger_file().unlink(missing_ok=True)

    # The study's present names for the model's fields and options.

    @property
    def study(self):
        return Study.objects.get()

    @property
    def fields(self):
        return dict(zip(ANSWERS, self.study.schema_version.schema.fields, strict=True))

    def worded(self, key, answer, fields=None):
        field = (fields or self.fields)[key]
        options = dict(zip(ANSWERS["side"], field.option_values, strict=False))
        return options.get(answer, answer)

    def case(self, name):
        return self.study.cases.get(identifier=name)

    def row_of(self, source):
        among = self.study.runs if source.kind in RUNS else self.study.references
        return among.get(pk=source.pk)

    def finish_runs(self, *, asking):
        self.reader.asked.clear()
        for run in self.study.runs.all():
            factories.work(run)
        assert self.reader.asked == asking

    # Importing, correcting and renaming.

    @initialize(first=reports, second=reports)
    def begin(self, first, second):
        self.import_or_correct_a_report("A", first)
        self.import_or_correct_a_report("B", second)
        self.run_patterns(READ_BY_PATTERNS)

    @rule(case=st.sampled_from(CASES), says=reports)
    def import_or_correct_a_report(self, case, says):
        if case not in self.model.erased:
            edition = next(self.numbers)
            size = "" if says["size"] == SILENT else f"Size: {says['size']} mm.\n"
            side = {"left": "Side: sinister.\n", "right": "Side: dexter.\n"}.get(says["side"], "")
            text = f"This is the report of the patient.\n{size}{side}It is edition {edition}."
            factories.reports(self.study, case, pathology=text)
            self.model.reports[case] = says | {"edition": edition}

    @rule(times=st.dictionaries(st.sampled_from(CASES), st.tuples(pick, st.booleans()), min_size=1))
    def import_outcomes(self, times):
        if times := {case: time for case, time in times.items() if case not in self.model.erased}:
            rows = "".join(f"{case},{at + 1},{int(died)}\n" for case, (at, died) in times.items())
            factories.outcomes(self.study, f"id,os_months,os_event\n{rows}", replace=True)
            self.model.outcomes = times

    @rule(key=keys, what=st.sampled_from(["key", "options", "definition"]))
    def change_the_schema(self, key, what):
        number, field = next(self.numbers), self.fields[key]
        edit = FieldEdit.of(field)
        options = [
            replace(option, value=f"{first}{number}")
            for option, first in zip(edit.options, ANSWERS["side"], strict=False)
        ]
        if what == "options" and options:
            edit = replace(edit, options=tuple(options))
        elif what == "definition":
            edit = replace(edit, definition=f"Definition {number}.")
            self.model.definitions[key] = number
        else:
            edit = replace(edit, key=f"{key}_{number}", label=f"{key} {number}")
        source = save_field(self.study.schema_version.source, field.key, edit).source
        publish_schema(actor=SYSTEM, study=self.study, source=source)

    # Running and adopting.

    @precondition(lambda self: self.model.reports)
    @rule(fields=st.sampled_from([READ_BY_PATTERNS, ("size",), ("side",)]))
    def run_patterns(self, fields):
        run = factories.run(self.study, fields=[self.fields[key].key for key in fields])
        source = Source(run.pk, "patterns", {}, fields)
        self.model.read(source, self.model.reports)
        self.add_run(run, source)

    @precondition(lambda self: self.model.reports)
    @rule(fields=st.sampled_from([READ_BY_PATTERNS, ("size",), ("side",)]), afresh=pick)
    def run_a_language_model(self, fields, afresh):
        """It is asked only what it has not answered, and the forecast says how much that is."""
        chosen, reusing = {key: self.fields[key] for key in fields}, Reusing(afresh=afresh > 9)
        present = [field.key for field in chosen.values()]
        run = factories.run(
            self.study, model=self.reader.model, fields=present, reusing=reusing, finish=False
        )
        told = {key: (one.label, one.definition, one.option_values) for key, one in chosen.items()}
        source = Source(run.pk, "patterns", {}, fields, told=told, is_afresh=reusing.afresh)
        new, expected = self.model.new_questions(source, self.model.reports), forecast_of_owed(run)
        self.finish_runs(asking=new)
        assert (expected.asked, expected.reused) == (len(new), reused_values(run).count())
        self.model.read(source, self.model.reports)
        self.add_run(run, source)

    @rule(listed=st.dictionaries(st.sampled_from([*CASES, FOREIGN]), pick, min_size=1))
    def import_values(self, listed):
        answers = {
            (case, key): answer
            for case, number in listed.items()
            for key, answer in [
                ("size", one_of(ANSWERS["size"], number)),
                ("conditions", one_of(ANSWERS["conditions"], number)),
                ("score", SILENT),
            ]
            if case not in self.model.erased
        }
        written = {case: {} for case, _ in answers}
        for (case, key), answer in answers.items():
            written[case][self.fields[key].key] = answer
        if written:
            run = factories.values(self.study, written)
            self.add_run(run, Source(run.pk, "imported", answers, ("size", "conditions", "score")))

    def add_run(self, run, source):
        if not self.model.of_kind(*RUNS):
            self.model.adoptions.append(Adoption(run.adoptions.get().pk, source, source.fields))
        self.model.sources.append(source)

    @rule(name=st.sampled_from(["Registry", "Another"]), given=st.lists(items, min_size=1))
    def import_a_registry(self, name, given):
        answers = {(case, key): one for case, key, one in given if case not in self.model.erased}
        if answers:
            fields = self.fields
            written = {
                (case, fields[key].key): self.worded(key, answer)
                for (case, key), answer in answers.items()
            }
            made = references.reference(self.study, written, name, random_sample=name == "Another")
            self.add_reference(made, "registry", answers)

    @invariant()
    def a_random_sample_stays_one_and_holds_only_cases_that_it_could_draw(self):
        latest = self.study.references.filter(name="Another").first()
        standing = [latest] if latest and not latest.withdrawn_at else []
        assert declared_samples(self.study) == tuple(reference.pk for reference in standing)
        for sample in map(sample_of, standing):
            assert sample.weights.keys() <= sample.population

    def add_reference(self, reference, kind, answers):
        """None if it is a version that the study had already."""
        if reference.pk in [source.pk for source in self.model.of_kind("registry", "reviewed")]:
            return None
        fields = tuple(key for key in ANSWERS if key in {key for _, key in answers})
        self.model.sources.append(Source(reference.pk, kind, answers, fields, reference.name))
        return self.model.sources[-1]

    @rule(which=pick, only=st.none() | pick)
    def adopt(self, which, only):
        source = one_of(reversed(self.model.sources), which // 3)
        row = self.row_of(source)
        if not (isinstance(row, Reference) and row.withdrawn_at):
            fields = source.fields if only is None else (one_of(source.fields, only),)
            present = [self.fields[key].key for key in fields]
            made = adopting.adopt(actor=SYSTEM, source=row, fields=present)
            self.model.adoptions.append(Adoption(made.pk, source, fields))

    @precondition(lambda self: self.model.standing(*RUNS, "registry", "reviewed"))
    @rule(which=pick)
    def undo_an_adoption(self, which):
        adoption = one_of(reversed(self.model.standing(*RUNS, "registry", "reviewed")), which)
        table = RunAdoption if adoption.source.kind in RUNS else ReferenceAdoption
        adopting.undo_adoption(actor=SYSTEM, adoption=table.objects.get(pk=adoption.pk))
        adoption.is_undone = True

    @precondition(lambda self: self.model.changed_cases())
    @rule()
    def read_changed_cases_again(self):
        changed = self.model.changed_cases()
        assert read_again(actor=SYSTEM, study=self.study) == len(set().union(*changed.values()))
        runs = self.model.of_kind("patterns")
        new = [self.model.new_questions(run, changed.get(run.pk, ())) for run in runs]
        self.finish_runs(asking=set().union(*new))
        for run in runs:
            self.model.read(run, changed.get(run.pk, ()))

    @rule()
    def apply_the_rules(self):
        adopting.apply_current_rules(actor=SYSTEM, study=self.study)

    # Editing and reviewing.

    @precondition(lambda self: self.model.cases())
    @rule(which=pick, item=items)
    def edit(self, which, item):
        case, (_, key, answer) = one_of(sorted(self.model.cases()), which), item
        datasets.edit(self.study, self.fields[key].key, self.worded(key, answer), case)
        self.model.edits.setdefault((case, key), []).append(answer)

    @precondition(lambda self: any(self.model.edits.values()))
    @rule(which=pick)
    def undo_an_edit(self, which):
        case, key = one_of((item for item, made in self.model.edits.items() if made), which)
        undo_edit(actor=SYSTEM, case=self.case(case), key=self.fields[key].key, stamp=None)
        self.model.edits[case, key].pop()

    @precondition(lambda self: any(run.read for run in self.model.sources))
    @rule(which=pick, wrong=pick, right=pick)
    def review_and_freeze(self, which, wrong, right):
        source = one_of((run for run in self.model.sources if run.read), which)
        run, answers = self.row_of(source), dict(source.answers)
        own = dict(zip(ANSWERS, run.schema_version.schema.fields, strict=True))
        case, key = one_of(sorted(answers), wrong)
        answers[case, key] = one_of(ANSWERS[key], right)
        panel = list(User.objects.filter(pk__in=self.panel[:2]))
        sampling = Sampling(method="simple", size=len(source.read), seed=1)
        round_ = factories.open_round(run, panel, sampling=sampling)
        for reviewer in panel:
            factories.review(round_, reviewer, disagree={(case, own[key].key)})
        [dispute] = disputes_of(actor=SYSTEM, round_=factories.close(round_))
        answer = self.worded(key, answers[case, key], own)
        settle(actor=SYSTEM, item=dispute.item, answer=answer, revision=0)
        self.model.judged |= {question(source, own, *item): one for item, one in answers.items()}
        reference = freeze_reference(actor=SYSTEM, round_=round_)
        frozen = self.add_reference(reference, "reviewed", answers)
        self.model.adoptions.append(Adoption(reference.adoptions.get().pk, frozen, frozen.fields))

    @precondition(lambda self: self.model.values())
    @rule(size=st.integers(1, 4), right=st.none() | pick, submit=st.booleans())
    def check_the_riskiest(self, size, right, submit):
        """What is not submitted waits, through whatever comes next."""
        checker, fields = User.objects.get(pk=self.coordinator), self.fields
        with suppress(NothingLeft):
            checking.share(self.study, checker, size=size)
        for allotment in waiting_for(checker, self.study):
            case, values = allotment.case.identifier, self.model.values()
            asked = open_checks(actor=checker, allotment=allotment)
            for check, line in asked:
                key = next(key for key, field in fields.items() if field == line.field)
                shown, origin = values[case, key]
                answer = shown if right is None else one_of(ANSWERS[key], right)
                said = {"agrees": answer == shown, "proposed": self.worded(key, answer)}
                save_check(actor=checker, check=check, revision=check.revision, **said)
                if submit and answer == shown and origin in ("raw", "corrected"):
                    self.model.confirmed[case, key] = self.model.as_seen(case, key, shown)
                elif submit:
                    self.model.edits.setdefault((case, key), []).append(answer)
            if asked and submit:
                submit_checks(actor=checker, allotment=allotment)

    @precondition(lambda self: any(run.read for run in self.model.sources))
    @rule(which=pick, method=st.sampled_from(["simple", "certifying"]))
    def review_what_is_left(self, which, method):
        source = one_of((run for run in reversed(self.model.sources) if run.read), which // 3)
        run, judged = self.row_of(source), self.model.judged
        own = dict(zip(ANSWERS, run.schema_version.schema.fields, strict=True))
        shown = {question(source, own, *item): one for item, one in source.answers.items()}
        sampling = Sampling(method=method, size=len(source.read), seed=1)
        panel = list(User.objects.filter(pk__in=self.panel))
        round_ = factories.open_round(run, panel, sampling=sampling, carry=True, planted_share=0.2)
        factories.close(factories.review_all(round_))

        keys, asked = {field.key: key for key, field in own.items()}, set()
        for standing in standings_of(items_of(actor=SYSTEM, round_=round_)):
            put = question(source, own, str(standing.case), keys[standing.field.key])
            assert standing.is_carried == (put in judged)
            assert standing.is_right == (judged.setdefault(put, shown[put]) == shown[put])
            asked.add(put)
        assert method == "certifying" or asked == shown.keys()

    # Freezing and analysing.

    @rule(days=st.sampled_from([0, 90, 365]))
    def move_the_landmark(self, days):
        """Its reports have no dates, so no value may change and no result may go out of date."""
        stored = [analysis.pk for analysis in self.study.analyses.filter(kind="curves")]
        before = list(map(self.says_out_of_date, stored))
        set_landmark(actor=SYSTEM, study=self.study, days=days)
        assert list(map(self.says_out_of_date, stored)) == before

    @precondition(lambda self: self.model.values())
    @rule()
    def freeze_the_dataset(self):
        version, _ = freeze_dataset(actor=SYSTEM, study=self.study)
        self.model.versions[version.number] = self.model.values()

    @precondition(lambda self: "side" in {key for _, key in self.model.values()})
    @rule(with_outcomes=st.booleans())
    def analyse(self, with_outcomes):
        cohort = Cohort(SYSTEM, Sources.current(self.study))
        asked = {"actor": SYSTEM, "cohort": cohort}
        asked["variables"] = [cohort.columns[self.fields["side"].key]]
        # Once a variable is made from it, results must follow the field through that.
        asked["variables"] = list(cohort.made.columns.values()) or asked["variables"]
        with_outcomes = with_outcomes and bool(self.model.outcomes)
        if with_outcomes:
            analysis = cohort_requests.draw_curves(**asked, endpoints=())
        else:
            analysis = cohort_requests.describe_cohort(**asked)
        self.compute(analysis, with_outcomes)

    @precondition(lambda self: self.model.results)
    @rule(which=pick)
    def compute_a_result_again(self, which):
        pk = one_of(self.model.results, which)
        with_outcomes, _ = self.model.results[pk]
        has_sides, _, has_outcomes = self.inputs(with_outcomes)
        old = self.study.analyses.filter(pk=pk).first()
        if old and has_sides and (has_outcomes or not with_outcomes):
            self.compute(compute_again(actor=SYSTEM, analysis=old), with_outcomes)

    def compute(self, analysis, with_outcomes):
        work_out_of_turn(AnalysisJobs(), analysis.pk)  # its tables, and not its figures
        assert not self.says_out_of_date(analysis.pk)
        self.model.results[analysis.pk] = with_outcomes, self.inputs(with_outcomes)

    def inputs(self, with_outcomes):
        sides = {item: one for item, (one, _) in self.model.values().items() if item[1] == "side"}
        return sides, self.model.cases(), with_outcomes and dict(self.model.outcomes)

    @precondition(lambda self: "side" in {key for _, key in self.model.values()})
    @rule()
    def save_a_filter(self):
        cohort = Cohort(SYSTEM, Sources.current(self.study))
        column = cohort.columns[self.fields["side"].key]
        if not cohort.sources.made:
            recipe = regrouping(column, {column.levels[0].label: "First"})
            make_variable(actor=SYSTEM, cohort=cohort, name="Made", recipe=recipe)
        left = Condition(on=column.key, label=column.label, levels=(column.levels[0].label,))
        name = f"Left {next(self.numbers)}"
        store_filter(actor=SYSTEM, study=self.study, conditions=[left], name=name)

    @precondition(lambda self: self.model.of_kind("registry", "reviewed"))
    @rule(which=pick)
    def start_a_benchmark(self, which):
        source = one_of(self.model.of_kind("registry", "reviewed"), which)
        reference = self.row_of(source)
        runs = [run for run in self.model.of_kind(*RUNS) if run.answers.keys() & source.answers]
        if runs and not reference.withdrawn_at:
            name, run = f"Benchmark {next(self.numbers)}", self.row_of(runs[-1])
            start_benchmark(actor=SYSTEM, reference=reference, name=name, runs=[run])

    @precondition(lambda self: self.model.of_kind("registry", "reviewed"))
    @rule(which=pick)
    def try_a_draft(self, which):
        """The draft reads no size above 20. The invariants see that the dataset is untouched."""
        source = one_of(self.model.of_kind("registry", "reviewed"), which)
        reference, field = self.row_of(source), self.fields["size"]
        cases = {case for case, key in source.answers if key == "size"} & self.model.reports.keys()
        if cases and not reference.withdrawn_at:
            edit = replace(FieldEdit.of(field), maximum=20)
            draft = save_field(self.study.schema_version.source, field.key, edit).source
            trial = start_trial(actor=SYSTEM, reference=reference, source=draft, model="patterns")
            self.finish_runs()
            said = {self.case(case).pk: self.model.reports[case]["size"] for case in cases}
            assert {row.case: (row.before.answer, row.after.answer) for row in compare(trial)} == {
                case: (size, size if size == "12" else SILENT) for case, size in said.items()
            }
            editions = {case: self.model.reports[case]["edition"] for case in cases}
            self.model.trials[trial.pk] = draft, editions

    # Erasing and restoring.

    @precondition(lambda self: len(self.model.cases()) > 1)
    @rule(which=pick)
    def erase(self, which):
        case = one_of(sorted(self.model.cases()), which)
        erase_case(actor=SYSTEM, case=self.case(case))
        self.after_erasing([case])

    def after_erasing(self, cases):
        """A set's latest version is withdrawn, and goes on in a new one without the case."""
        for case in cases:
            self.model.erase(case)
        latest = {source.name: source for source in self.model.of_kind("registry", "reviewed")}
        for name, source in latest.items():
            source.pk = self.study.references.filter(name=name).latest("version").pk
            if source.answers and not self.row_of(source).withdrawn_at:
                given = {key for _, key in source.answers}
                source.fields = tuple(key for key in source.fields if key in given)

    @rule()
    def back_up(self):
        file = self.folder / f"{next(self.numbers)}.zip"
        command("backup", file)
        self.backup = file, deepcopy(self.model)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        (file, then), erased = self.backup, self.model.erased
        command("restore", file)
        self.model = deepcopy(then)
        self.after_erasing(erased - then.erased)

    # What must hold after every step.

    def client(self):
        client = Client()
        client.force_login(User.objects.get(pk=self.coordinator))
        return client

    def in_present_words(self, values):
        fields = self.fields
        return {
            (case, fields[key].key): (self.worded(key, answer, fields), origin)
            for (case, key), (answer, origin) in values.items()
        }

    def says_out_of_date(self, analysis):
        page = self.client().get(reverse("cohort_result", args=[self.study.pk, analysis]))
        assert page.status_code == 200
        return "out of date" in page.text.lower()

    def only_confirmed_values_have_no_risk(self, rows):
        risks = {(row["case_id"], row["field"]): float(row["risk"]) for row in rows}
        judged = {(case, key) for case, key, *_ in self.model.judged}
        fields = self.fields
        for (case, key), (answer, origin) in self.model.values().items():
            risk = risks[case, fields[key].key]
            assert 0 <= risk <= 1
            if origin in ("raw", "corrected") and (case, key) not in judged:
                seen = self.model.as_seen(case, key, answer)
                assert (risk == 0) == (self.model.confirmed.get((case, key)) == seen)

    @invariant()
    def exports_agree_with_the_model(self):
        type(self).steps += 1
        expected = self.in_present_words(self.model.values())
        rows, _ = command("export", "Stateful", "dataset")
        assert {(r["case_id"], r["field"]): (r["value"], r["source"]) for r in rows} == expected
        self.only_confirmed_values_have_no_risk(rows)
        rows, _ = command("export", "Stateful", "cohort")
        assert {row["case_id"] for row in rows} == self.model.cases()
        assert expected == {
            (row["case_id"], field.key): (row[field.key], row[f"{field.key}_source"])
            for row in rows
            for field in self.fields.values()
            if row.get(field.key)
        }

    @invariant()
    def saved_filters_keep_their_meaning(self):
        values = self.model.values()
        left = {case for (case, key), (one, _) in values.items() if (key, one) == ("side", "left")}
        if (saved := self.study.filters.exclude(name="").first()) and left:
            rows, _ = command("export", "Stateful", "cohort", "--filter", saved.name)
            assert {row["case_id"] for row in rows} == left

    @invariant()
    def frozen_versions_do_not_change(self):
        for version in self.study.dataset_versions.filter(withdrawn_at=None)[:2]:
            rows, _ = command("export", "Stateful", "dataset", "--version", version.number)
            own = dict(zip(ANSWERS, version.schema_version.schema.fields, strict=True))
            assert {(row["case_id"], row["field"]): row["value"] for row in rows} == {
                (case, own[key].key): self.worded(key, answer, own)
                for (case, key), (answer, _) in self.model.versions[version.number].items()
            }

    @invariant()
    def pages_agree_with_the_model(self):
        if not (cases := sorted(self.model.cases())):
            return
        case, values, fields = self.chance.choice(cases), self.model.values(), self.fields
        expected = {
            fields[key].label: self.worded(key, answer, fields).casefold()
            for (its, key), (answer, _) in values.items()
            if its == case
        }
        page = self.client().get(reverse("case_summary", args=[self.study.pk, self.case(case).pk]))
        cells = re.findall(
            r'<th scope="row">(.*?)</th>\s*<td[^>]*>\s*(?:<a [^>]*>)?([^<\n]*)', page.text
        )
        shown = {label: html.unescape(text).removesuffix(" mm").casefold() for label, text in cells}
        assert shown == expected

    @invariant()
    def a_made_variable_follows_its_field(self):
        cohort = Cohort(SYSTEM, Sources.current(self.study))
        side = cohort.columns.get(self.fields["side"].key)
        for variable in cohort.sources.made if side else ():
            cells, first = cohort.columns[variable.key].cells, side.levels[0].label
            assert cells == {
                case: "First" if cell == first else cell for case, cell in side.cells.items()
            }

    @invariant()
    def nothing_outdated_looks_current(self):
        for analysis, (with_outcomes, inputs) in list(self.model.results.items())[-3:]:
            is_stored = self.study.analyses.filter(pk=analysis).exists()
            if is_stored and inputs != self.inputs(with_outcomes):
                assert self.says_out_of_date(analysis)

    @invariant()
    def a_trial_of_changed_reports_says_so(self):
        for trial in self.study.draft_trials.all()[:2]:
            draft, editions = self.model.trials[trial.pk]
            now = {case: self.model.reports.get(case, {}).get("edition") for case in editions}
            assert now == editions or why_outdated(trial, draft)
            page = self.client().get(reverse("trial", args=[self.study.pk, trial.pk]))
            assert page.status_code == 200

    @invariant()
    def no_page_fails_or_leads_nowhere(self):
        pages = crawl(self.client(), reverse("study", args=[self.study.pk]), self.chance)
        assert {"cohort", "dataset", "runs", "study_report"} <= pages
