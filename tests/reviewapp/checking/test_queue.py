from dataclasses import replace

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.checking.checks import open_checks, save_check, submit_checks
from reviewapp.checking.models import Check
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.changes import settled_and_marked
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import undo_edit
from reviewapp.errors import Refused
from reviewapp.reviews.tables import verdict_table
from reviewapp.reviews.verdicts import ReadOnly, Stale
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.checking import check_all, risks, share
from tests.commands import command
from tests.datasets import edit, value

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"


@pytest.fixture
def study():
    made = factories.study(cases=2)
    factories.run(made, fields=["sex", SIZE])
    return made


@pytest.fixture
def checker(study):
    return factories.member(study, "reviewer")


def change_field(study, key, /, **changes):
    version = study.schema_version
    changed = replace(FieldEdit.of(version.schema.by_key[key]), **changes)
    publish_schema(
        actor=SYSTEM, study=study, source=save_field(version.source, key, changed).source
    )


def adopt_another_value(study):
    adopt(actor=SYSTEM, source=factories.values(study, {"C1": {"sex": "male"}}))


CHANGES = {
    "value": adopt_another_value,
    "reports": lambda study: factories.reports(study, "C1", imaging="The neck is clear."),
    "definition": lambda study: change_field(study, "sex", definition="At birth."),
}


def test_the_riskiest_go_first_each_case_to_one_person_and_none_twice(study, checker):
    other = factories.member(study, "coordinator")
    factories.reports(study, "C2", imaging="The neck is clear.")

    def shared(size):
        among = f"{checker.username},{other.username}"
        return command("checking", study.name, "share", "--among", among, "--values", size)[0]

    assert [row["waiting"] for row in shared(3)] == ["2", "1"]
    assert checker.allotments.get().case.identifier == "C2"
    assert [row["waiting"] for row in shared(9)] == ["3", "1"]
    with pytest.raises(Refused, match="No value is left"):
        share(study, other)
    assert "back: 3" in command("checking", study.name, "take_back", checker.username)[1]
    assert share(study, other).values == 3


def test_it_is_shared_only_with_those_who_may_edit_now(study, checker):
    with pytest.raises(Refused, match="not a reviewer or a coordinator"):
        share(study, factories.member(study, "analyst"))
    with pytest.raises(Refused, match="no field colour"):
        share(study, checker, fields=["colour"])
    share(study, checker)
    with pytest.raises(PermissionDenied, match="not in your queue"):
        open_checks(actor=factories.member(study, "reviewer"), allotment=checker.allotments.first())
    factories.open_round(study.runs.get(), [checker, factories.member(study, "reviewer")])
    with pytest.raises(Refused, match="panel of an open round"):
        share(study, checker)
    with pytest.raises(PermissionDenied, match="panel of an open round"):
        check_all(study, checker)


@pytest.mark.slow
def test_submitting_confirms_or_edits_and_no_round_counts_it(study, checker):
    round_ = factories.open_round(study.runs.get())
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer, disagree={("C1", "sex"), ("C2", "sex")})
    verdicts = verdict_table(actor=SYSTEM, round_=factories.close(round_))
    assert share(study, checker).values == 2
    check_all(study, checker, {("C1", "sex"): "M"}, submit=False)
    assert (value(study, "sex"), risks(study)["C2", "sex"]) == (("female", "raw"), 1)

    check_all(study, checker, {("C1", "sex"): "M"})
    assert [value(study, "sex", case) for case in ("C1", "C2")] == [
        ("male", "edited"),
        ("female", "raw"),
    ]
    assert set(risks(study).values()) == {0}
    assert verdict_table(actor=SYSTEM, round_=round_).equals(verdicts)
    undo_edit(actor=SYSTEM, case=study.cases.get(identifier="C1"), key="sex", stamp=None)
    assert risks(study)["C1", "sex"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_a_confirmation_lapses_and_the_value_can_be_shared_again(study, checker, change):
    share(study, checker)
    check_all(study, checker)
    CHANGES[change](study)
    now = risks(study)
    assert now["C1", "sex"] > 0 == now["C2", SIZE]
    share(study, checker)
    check_all(study, checker)
    assert set(risks(study).values()) == {0}


@pytest.mark.slow
def test_a_confirmation_outlasts_a_rename_and_a_new_run_that_gives_the_same(study, checker):
    share(study, checker, fields=[SIZE])
    check_all(study, checker)
    change_field(study, SIZE, key="size")
    adopt(actor=SYSTEM, source=factories.run(study, fields=["size"]))
    assert risks(study)["C1", "size"] == 0


@pytest.mark.parametrize("change", CHANGES)
def test_nobody_confirms_what_changed_after_they_saw_it(study, checker, change):
    share(study, checker, fields=["sex"])
    check_all(study, checker, submit=False)
    allotment = checker.allotments.get(case__identifier="C1")
    seen = allotment.checks.get()
    CHANGES[change](study)
    with pytest.raises(ReadOnly, match="has changed"):
        submit_checks(actor=checker, allotment=allotment)
    [(check, line)] = open_checks(actor=checker, allotment=allotment)
    assert (check.agrees, check.content) == (None, line.held.content)
    with pytest.raises(Stale):
        save_check(actor=checker, check=seen, agrees=True, revision=seen.revision)


def test_a_value_that_was_edited_meanwhile_is_not_overwritten_or_asked(study, checker, client):
    share(study, checker, fields=[SIZE], size=1)
    check_all(study, checker, {("C1", SIZE): "31"}, submit=False)
    allotment = checker.allotments.get()
    edit(study, SIZE, "40")
    with pytest.raises(ReadOnly):
        submit_checks(actor=checker, allotment=allotment)
    client.force_login(checker)
    page = client.get(reverse("check_case", args=[study.pk, allotment.pk]), follow=True)
    assert "Nothing is waiting" in page.text
    assert (value(study, SIZE), Check.objects.count()) == (("40", "edited"), 0)


@pytest.mark.parametrize(
    ("typed", "problem"), [("", "Give the right"), ("big", "cannot be read"), ("2.5 cm", "shown")]
)
def test_a_case_is_submitted_whole_or_not_at_all(study, checker, typed, problem):
    share(study, checker)
    check_all(study, checker, {("C1", "sex"): "male"}, submit=False)
    check = Check.objects.get(key=SIZE, allotment__case__identifier="C1")
    save_check(actor=checker, check=check, agrees=False, proposed=typed, revision=check.revision)
    with pytest.raises(Refused, match=problem):
        submit_checks(actor=checker, allotment=check.allotment)
    assert not study.edits.exists()


def test_confirming_an_edit_whose_reports_changed_clears_its_mark(study, checker):
    edit(study, SIZE, "40")
    CHANGES["reports"](study)
    assert risks(study)["C1", SIZE] > 0
    share(study, checker)
    check_all(study, checker)
    assert settled_and_marked(Dataset.current(study)) == []
    assert (value(study, SIZE), risks(study)["C1", SIZE]) == (("40", "edited"), 0)
