import re

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.models import Event
from reviewapp.datasets.adopting import adopt, undo_adoption
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.models import ReferenceAdoption
from reviewapp.runs.models import RuleVersion
from reviewapp.runs.operations import start_run
from tests import factories, references
from tests.datasets import edit, line, value
from tests.reviewapp.cohorts.test_renames_and_bounds import rename

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"


@pytest.fixture
def study(client):
    study = factories.study()
    factories.run(study, name="Baseline")
    client.force_login(factories.member(study, "coordinator"))
    return study


def url(name, *things):
    return reverse(name, args=[thing.pk for thing in things])


def case_url(name, study):
    return url(name, study, study.cases.get(identifier="C1"))


def read(response):
    return BeautifulSoup(response.text, "html.parser")


def words(response, selector="main"):
    return " ".join(read(response).select_one(selector).get_text(" ").split())


def agreement(response):
    return {"extent": "all", "agreed": read(response).select_one("[name=agreed]")["value"]}


def typed(study, **changes):
    stamp = line(study, SIZE).stamp
    return {"key": SIZE, "answer": "30", "reason": "Checked.", "stamp": stamp} | changes


def test_a_preview_says_what_outranks_a_run_and_that_it_is_unfinished(study, client):
    references.adopted(study, {("C1", "sex"): "male"})
    edit(study, SIZE, "30")
    run = start_run(actor=SYSTEM, study=study, name="Second", model="patterns")
    said = words(client.get(url("adopt_run", study, run)))
    assert "it has read 0 of 3 cases" in said
    assert "outranked by 1 edit and by the reference “Registry, version 1”" in said
    only = {"extent": "some", "field_keys": ["pack_years"]}
    assert "outranked" not in words(client.post(url("adopt_run", study, run), only))


def test_a_preview_counts_by_field_and_names_the_cases_that_join_and_leave(study, client):
    given = {("C1", "sex"): "male", ("C2", "sex"): "female", ("C1", "ecog_status"): "3"}
    tool = factories.values(study, {"Foreign": {"sex": "male"}})
    registry = references.reference(study, given | {("Foreign", "sex"): "male"})
    address = url("adopt_reference", study, registry)
    preview = client.get(address)
    counts = {row.field.key: (row.changed, row.new) for row in preview.context["preview"].fields}
    assert counts == {"sex": (1, 1), "ecog_status": (1, 0), "karnofsky_status": (1, 0)}
    assert "would join the dataset and the cohort: Foreign." in words(preview)
    assert "Foreign" not in words(client.get(url("dataset", study)))
    standing = client.get(url("study", study), headers={"HX-Request": "true"}).context["standing"]
    assert standing.counts["Cases"] == 3
    foreign = url("dataset_case", study, tool.cases.get().case)
    assert "not in the dataset" in words(client.get(foreign))

    agreed = agreement(preview)
    client.post(address, agreed)
    assert "already has these values" in words(client.post(address, agreed))  # sent twice
    undoing = url("undo_reference_adoption", study, registry.adoptions.get())
    assert "would leave the dataset and the cohort: Foreign." in words(client.get(undoing))


def test_only_what_was_previewed_is_adopted_or_undone(study, client):
    run = factories.values(study, {"C1": {"sex": "male", SIZE: "9"}})
    address = url("adopt_run", study, run)
    agreed = agreement(client.get(address))
    other_fields = agreed | {"extent": "some", "field_keys": ["sex"]}
    assert "Nothing was done" in words(client.post(address, other_fields))
    assert "Tick the fields" in words(client.post(address, agreed | {"extent": "some"}))
    references.adopted(study, {("C2", "sex"): "male"})
    overtaken = client.post(address, agreed)
    assert "Nothing was done" in words(overtaken)
    assert not run.adoptions.exists()

    client.post(address, agreement(overtaken))
    assert value(study, SIZE) == ("9", "raw")
    undoing = url("undo_run_adoption", study, run.adoptions.get())
    agreed = agreement(client.get(undoing))
    client.post(undoing, agreed)
    assert value(study, SIZE) == ("25", "raw")
    assert "already been undone" in words(client.post(undoing, agreed, follow=True))


@pytest.mark.parametrize("behind", ["run", "reference"])
def test_the_rules_are_offered_while_a_source_is_behind_them(study, client, behind):
    references.adopted(study, {("C1", "ecog_status"): "3"})
    assert "Apply the rules" not in words(client.get(url("dataset", study)))
    if behind == "run":
        RuleVersion.objects.update(engine=0)
    else:
        ReferenceAdoption.objects.update(rules_follow=False)
    assert "Apply the rules" in words(client.get(url("dataset", study)))
    after = client.post(url("apply_dataset_rules", study), follow=True)
    assert "Apply the rules" not in words(after)
    assert value(study, "karnofsky_status") == ("40", "corrected")


def test_invariant_4_a_reviewer_sees_the_values_but_no_source_and_nothing_of_verdicts(
    study, client
):
    round_ = factories.open_round(study.runs.get())
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    references.frozen(factories.close(round_), "The panel")
    edit(study, SIZE, "30")
    pages = [url("dataset", study), case_url("dataset_case", study)]
    for page in pages:
        assert "The panel" in client.get(page).text
    client.force_login(reviewer)
    replies = [client.get(page) for page in pages]
    replies.append(client.post(case_url("edit_value", study), typed(study, answer="31")))
    for reply in replies:
        assert "Reviewed" in reply.text
        assert not re.search("The panel|Baseline|25 mm|/runs/|/references/", reply.text)

    factories.open_round(study.runs.get(), [reviewer])
    refused = client.post(case_url("edit_value", study), typed(study))
    assert (refused.status_code, "panes" in refused.json()) == (403, False)
    assert "on the panel of an open round" in refused.json()["problem"]


def test_an_analyst_sees_a_case_with_no_way_to_change_it(study, client):
    edit(study, SIZE, "30")
    client.force_login(factories.member(study, "analyst"))
    page = read(client.get(case_url("dataset_case", study)))
    assert page.select_one(f"#{SIZE}-value .answer").text == "30 mm"
    assert not page.select(".editor, [data-does]")
    assert Event.objects.filter(action="case.read", detail__page="dataset_case").count() == 1


@pytest.mark.parametrize(
    "wrong",
    [{"report": "x"}, {"report": "9" * 30}, {"report": "1", "end": "9" * 30}, {"key": "\0"}],
)
def test_a_malformed_edit_is_refused_in_words(study, client, wrong):
    reply = client.post(case_url("edit_value", study), typed(study, **wrong))
    assert reply.json()["problem"]
    assert not study.edits.exists()


def test_the_pages_follow_a_rename_a_corrected_report_and_an_erasure(study, client):
    edit(study, SIZE, "30")
    address, begun = case_url("edit_value", study), typed(study)
    rename(study, SIZE, to="size")
    assert "may have been renamed" in client.post(address, begun).json()["problem"]
    tab = client.get(url("dataset", study))
    assert f'{case_url("dataset_case", study)}#size"' in tab.text
    assert words(tab, ".lineups tbody").endswith("1 edit Baseline (run)")

    factories.reports(study, "C1", consultation="A man.")
    page = client.get(case_url("dataset_case", study))
    assert "Set to 30 mm" in words(page, "[data-key=size]")
    assert "has since been corrected" in words(page, "[data-key=prior_conditions]")

    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))
    assert "erased" in client.post(address, begun).json()["problem"]
    assert "C1" not in words(client.get(url("dataset", study)))


def test_the_tab_reads_only_its_page_of_values_in_a_fixed_number_of_queries(study, client):
    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(url("dataset", study))
        return [query["sql"] for query in made]

    edit(study, SIZE, "30")
    few = queries()
    for case_id in ("C1", "C2", "C3"):
        edit(study, SIZE, "31", case_id)
    assert len(queries()) == len(few)
    of_values = [sql for sql in few if 'FROM "runs_value"' in sql]
    assert of_values
    assert all('case_id" IN (' in sql for sql in of_values)


def test_the_overview_and_a_new_round_go_by_the_adopted_run(study, client):
    def drawn_from():
        return client.get(url("new_round", study)).context["form"].initial["run"]

    factories.member(study, "reviewer")
    first, second = study.runs.get(), factories.run(study, name="Second")
    assert "The newer run “Second” is not adopted." in words(client.get(url("study", study)))
    assert drawn_from() == first.pk
    adopt(actor=SYSTEM, source=second, fields=["sex"])
    assert drawn_from() == first.pk
    adopt(actor=SYSTEM, source=second)
    assert drawn_from() == second.pk
    assert "not adopted" not in words(client.get(url("study", study)))

    for adoption in [*first.adoptions.all(), *second.adoptions.all()]:
        undo_adoption(actor=SYSTEM, adoption=adoption)
    assert not Dataset.current(study).fields
    assert client.get(url("study", study)).context["next_step"].url == url("dataset", study)


def test_a_version_lists_changed_values_before_those_that_only_have_a_new_source(study, client):
    edit(study, "sex", "female", "C2")
    freeze_dataset(actor=SYSTEM, study=study)
    edit(study, "sex", value(study, "sex")[0], "C1")
    edit(study, "sex", "male", "C2")
    page = client.get(reverse("version_changes", args=[study.pk, 1]))
    assert "1 value differs, and 1 only has another source." in words(page)
    assert [change.case_id for change in page.context["changes"]] == ["C2", "C1"]


def test_a_registry_that_is_given_no_name_takes_its_files(study, client):
    file = SimpleUploadedFile("Tumour registry.csv", b"case_id,sex\nC1,female\n")
    page = client.post(url("import_reference", study), {"file": file}, follow=True)
    assert page.context["form"]["name"].value() == "Tumour registry"
    assert "This is a preview" in words(page)


def test_a_search_says_when_more_cases_match_than_it_shows(client, study, monkeypatch):
    monkeypatch.setattr("reviewapp.web.pages.PAGE_SIZE", 2)
    several, one = (client.post(url("dataset", study), {"find": typed}) for typed in ("c", "c2"))
    assert [case.identifier for case in several.context["page"]] == ["C1", "C2"]
    assert "These are the first 2 matches" in several.text
    assert [case.identifier for case in one.context["page"]] == ["C2"]
    assert "These are the first" not in one.text
