"""Free text leaves in an export only once a coordinator has released it."""

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.privacy.erasure import erase_case
from reviewapp.privacy.trail import Trail
from reviewapp.references.exporting import export_reference
from reviewapp.references.identifiers import signs_in
from reviewapp.references.releases import decide_texts, free_texts
from reviewapp.web.pages import PAGE_SIZE
from tests import factories, references
from tests.commands import command

pytestmark = pytest.mark.django_db
PLANS = "follow_up_plans"
HARMLESS, TELLING = "Imaging in three months", "margaret to ring about S19-4471, as for C2"


def plans(study, **by_case):
    return references.reference(study, {(case, PLANS): text for case, text in by_case.items()})


def exported(reference):
    rows = export_reference(actor=SYSTEM, reference=reference, case_ids=True).table.rows
    return [row[2] for row in rows]


def keys(reference):
    return {text.text: text.key for text in free_texts(actor=SYSTEM, reference=reference)}


@pytest.fixture
def reference():
    return plans(factories.study(cases=3, name="s"), C1=TELLING, C2=HARMLESS, C3=HARMLESS)


def test_only_what_is_released_goes_and_a_release_can_be_taken_back(reference):
    assert exported(reference) == ["[withheld]"] * 3
    references.release(reference, HARMLESS)
    assert exported(reference) == ["[withheld]", HARMLESS, HARMLESS]
    decide_texts(actor=SYSTEM, reference=reference, withhold=[keys(reference)[HARMLESS]])
    assert exported(reference) == ["[withheld]"] * 3


def test_a_release_outlives_a_new_version_and_an_erasure_but_not_a_change_of_text(reference):
    study = reference.study
    references.release(reference, HARMLESS, TELLING)
    second = plans(study, C1=f"{TELLING}.x", C2=HARMLESS, C3=HARMLESS)
    assert exported(second) == ["[withheld]", HARMLESS, HARMLESS]
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))
    assert exported(study.references.first()) == ["[withheld]", HARMLESS]


def test_an_analyst_exports_what_is_released_and_releases_nothing(reference):
    analyst = {"actor": factories.member(reference.study, "analyst"), "reference": reference}
    assert export_reference(**analyst).withheld == 3
    with pytest.raises(PermissionDenied):
        decide_texts(**analyst, release=keys(reference).values())
    with pytest.raises(PermissionDenied):
        export_reference(**analyst, unreleased=True)


def test_the_command_lists_the_texts_and_releases_them_by_key(reference):
    listing = ["release_texts", "s", "--reference", "Registry"]
    (telling, harmless), _ = command(*listing)
    assert (telling["may_hold"], harmless["cases"]) == (
        "a long number; a specimen number; a case's id",
        "2",
    )
    with pytest.raises(CommandError, match="no free text with the key oops"):
        command(*listing, "--release", f"{harmless['key']},oops")
    rows, said = command(*listing, "--release", harmless["key"])
    assert ([row["released"] for row in rows], said) == (["no", "yes"], "Released: 1 of 2.\n")
    assert exported(reference) == ["[withheld]", HARMLESS, HARMLESS]
    assert Trail(SYSTEM, case_id="C1").events.filter(action="case.read").count() == 2


def test_the_page_changes_only_what_was_changed_on_it(reference, client):
    client.force_login(factories.member(reference.study, "coordinator"))
    page, key = reverse("reference_texts", args=[reference.study_id, reference.pk]), keys(reference)
    assert TELLING in client.get(page).text
    assert Trail(SYSTEM, case_id="C1").events.count() == 1
    client.post(page, {"ticked": key[HARMLESS]})
    # From a tab that was opened before that, and from one that was opened before the other way.
    client.post(page, {})
    client.post(page, {"ticked": key[TELLING], "was_released": key[TELLING]})
    assert exported(reference) == ["[withheld]", HARMLESS, HARMLESS]


def test_saving_leads_through_the_pages_to_the_export(client):
    study = factories.study(cases=0)
    many = plans(study, **{f"P{number}": f"Plan {number}" for number in range(PAGE_SIZE + 1)})
    client.force_login(factories.member(study, "coordinator"))
    first = reverse("reference_texts", args=[study.pk, many.pk])
    second = client.post(first, {}).url
    assert client.get(second).text.count('name="ticked"') == 1
    assert client.post(second, {"back": ""}).url == f"{first}?page=1"
    assert client.post(second, {}).url == reverse("export_reference", args=[study.pk, many.pk])


def test_what_looks_like_an_identifier_is_marked_for_its_reader():
    expected = {
        **dict.fromkeys(["surgery on 03/04/2019", "since Jan. 2020", "20Mar2020"], "a date"),
        **dict.fromkeys(["March of 2020", "surgery on 3/14"], "a date"),
        **dict.fromkeys(["referred to Mrs Jones", "dr smith", "J. Okafor, MD"], "a name"),
        "discussed with Margaret Hale": "a name",
        "lives at 12 Elm Street": "an address",
        "call 514 555 0199": "a long number",
        "see SP21-447": "a specimen number",
        "brother of c2": "a case's id",
        "This 61-year-old woman has a carcinoma of the oral tongue": "a quote from a report",
        "70 Gy in 35 fractions; MR imaging may follow in 3/12": "",
    }
    study = factories.study(cases=len(expected))
    factories.reports(study, "35", pathology="Words.")
    made = plans(study, **{f"C{number}": text for number, text in enumerate(expected, start=1)})
    texts = free_texts(actor=SYSTEM, reference=made)
    signs = map(", ".join, signs_in(texts, study))
    assert {text.text: sign for text, sign in zip(texts, signs, strict=True)} == expected
