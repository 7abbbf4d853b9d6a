"""The run's page keeps up with the run, with no reload."""

import pytest

from tests import factories
from tests.compatible_stand_in import CompatibleStandIn
from tests.jobs import sweep, work_on
from tests.stand_in import empty

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_paused_run_goes_on_counting_and_says_what_it_will_do(page_of, stand_in, settings, shoot):
    settings.OLLAMA_NUM_PARALLEL = 3
    study = factories.study(cases=5)
    run = factories.run(study, model=stand_in.model, fields=["sex"], limit=4, finish=False)
    under_way = sweep()
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/runs/{run.pk}/")
    retry = page.get_by_role("button", name="Retry the failed")
    expect(retry).to_have_count(0)

    stand_in.script = [None, empty]
    work_on(under_way.pop())
    expect(retry).to_be_visible()

    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("Finishing the cases under way")).to_be_visible()
    work_on(under_way.pop())
    expect(page.get_by_text("2 of 4 cases read")).to_be_visible()
    shoot(page, "run-paused")
    work_on(under_way.pop())
    expect(page.get_by_text("3 of 4 cases read")).to_be_visible()
    expect(page.get_by_text("Finishing the cases under way")).to_have_count(0)

    retry.click()
    expect(page.get_by_text("will be read again once you resume")).to_be_visible()
    page.get_by_role("button", name="Read the 1 other case").click()
    expect(page.get_by_text("will be read once you resume")).to_be_visible()


def test_a_model_is_timed_and_a_second_run_says_what_it_will_reuse(page_of, stand_in, shoot):
    study = factories.study(cases=5)
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/runs/new/")
    timing = page.get_by_role("button", name="Time it on 3 cases first")
    expect(timing).to_be_visible()
    shoot(page, "run-untimed")
    timing.click()
    expect(page.get_by_text("0 of 3 cases read")).to_be_visible()
    factories.work()
    expect(page.get_by_text("Under a minute for 2 cases")).to_be_visible()
    shoot(page, "run-timed")

    page.goto(f"/studies/{study.pk}/runs/new/")
    reused = page.get_by_text("90 of 150 answers will be reused")
    expect(reused).to_be_visible()
    page.get_by_text("Reusing earlier answers").click()
    shoot(page, "run-forecast")
    page.get_by_label("Ask afresh").check()
    expect(reused).to_have_count(0)


def test_on_llama_server_the_page_says_how_to_reuse_and_leads_to_the_call(page_of, settings, shoot):
    study = factories.study(cases=2)
    page = page_of(factories.member(study, "coordinator"))
    could = page.get_by_text("could be reused")
    with CompatibleStandIn(slots=4) as llama:
        settings.OLLAMA_HOSTS, settings.MODEL_SERVERS = [], [llama.host]
        factories.run(study, model=llama.model, name="First", fields=["sex", "p16_status"])
        page.goto(f"/studies/{study.pk}/runs/new/")
        expect(could).to_contain_text("4 of 60 answers")
        page.locator("summary", has_text="Reusing earlier answers").click()
        shoot(page, "run-could-reuse")
        page.get_by_label("Ask afresh").check()
        expect(could).to_have_count(0)
        page.get_by_label("Ask afresh").uncheck()
        page.get_by_label("has not been replaced").check()
        expect(page.get_by_text("4 of 60 answers will be reused")).to_be_visible()
        expect(could).to_have_count(0)
        page.get_by_role("button", name="Start run").click()
        expect(page.get_by_text("0 of 2 cases read")).to_be_visible()
        factories.work()

    expect(page.get_by_text("4 values, from earlier runs")).to_be_visible()
    shoot(page, "run-reused")
    page.get_by_role("link", name="C1").click()
    page.get_by_role("link", name="Requests and replies").click()
    shoot(page, "run-reused-calls")
    page.get_by_role("link", name="First").click()
    expect(page.get_by_text('"p16"').first).to_be_attached()
    assert f"/runs/{study.runs.get(name='First').pk}/" in page.url
