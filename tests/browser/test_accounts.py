import pytest

from reviewapp.access.models import User
from tests import accounts, factories
from tests.browser.axe import assert_accessible

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_link_is_replaced_and_a_second_study_waits_for_an_administrator(page_of, shoot, settings):
    def look(page, name):
        page.wait_for_load_state()
        assert_accessible(page)
        shoot(page, name)

    settings.EMAIL_HOST = "127.0.0.1"
    tongue, larynx = factories.study(0, name="Oral tongue"), factories.study(0, name="Larynx")
    ann = factories.member(tongue, "coordinator", name="Ann Okafor")
    bob = factories.member(larynx, "coordinator", name="Bob Lindqvist")
    accounts.add(ann, tongue, "dr.y", "reviewer", name="Dr Yara Haddad", email="y@hospital.test")
    for _ in range(5):
        accounts.gets_in(bob.username, "wrong")

    page = page_of(ann)
    page.goto(f"/studies/{tongue.pk}/people/")
    page.get_by_label("Username").fill("dr.x")
    page.get_by_label("Full name").fill("Dr Xu")
    page.get_by_role("button", name="Add to study").click()
    shown = page.get_by_label("Invitation link of Dr Xu")
    first = shown.input_value()
    look(page, "people-new-link")
    page.get_by_role("button", name="Replace link for Dr Xu").click()
    expect(shown).not_to_have_value(first)
    second = shown.input_value()
    page.reload()
    expect(shown).to_have_count(0)
    assert not accounts.is_signed_in(accounts.use(first))
    person = accounts.use(second)
    root = accounts.administrator()
    accounts.add(root, larynx, name="")

    page = page_of(root)
    page.goto(f"/studies/{larynx.pk}/people/")
    look(page, "people-waiting")
    page.get_by_role("link", name="Accounts").click()
    expect(page.get_by_role("row", name="Bob Lindqvist")).to_contain_text("Locked")
    look(page, "accounts")
    page.get_by_role("link", name="Dr Xu").click()
    look(page, "account")
    page.get_by_role("button", name="confirm").click()
    expect(page.get_by_text("The person is confirmed")).to_be_visible()
    assert accounts.reads(person, larynx)
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Deactivate").click()
    expect(page.get_by_role("button", name="Reactivate")).to_be_visible()
    assert not User.objects.get(username="dr.x").is_active
