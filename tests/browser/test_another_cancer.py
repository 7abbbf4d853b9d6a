"""From an empty study to a benchmarked colorectal run, with no shell and no regular expression."""

from tests import factories
from tests.browser.navigating import go_to
from tests.browser.test_schema_editor import press

# Invented.
REPORTS = """case_id,kind,text
R1,pathology,"Sigmoid carcinoma. Metastasis in 2 of 28 lymph nodes. pT3 pN1b. Budding in 3 of 9"
R2,pathology,"Rectal carcinoma. Fourteen lymph nodes, negative (0/14). pT2 pN0. Tumour buds: 1"
"""
REGISTRY = """case_id,field,value
R1,pathological_tnm,T3N1b
R1,positive_lymph_nodes,2
R1,examined_lymph_nodes,28
R1,budding,3
R2,pathological_tnm,T2N0
R2,positive_lymph_nodes,0
R2,examined_lymph_nodes,14
R2,budding,1
"""


def test_a_coordinator_gets_from_an_empty_study_to_a_benchmarked_colorectal_run(
    page_of, shoot, stand_in
):
    from playwright.sync_api import expect

    def upload(text):
        file = {"name": "table.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label("File").set_input_files(file)
        press(page, "Upload")
        press(page, "Import")

    def publish():
        press(page, "Back to the draft")
        press(page, "Review and publish")
        press(page, "Publish")

    page = page_of(factories.member(factories.study(cases=0), "coordinator"))
    page.goto("/")
    press(page, "New study")
    page.get_by_label("Study name").fill("Bowel")
    page.get_by_label("Colorectal cancer").check()
    shoot(page, "cancer-new-study")
    page.locator("main button.primary").click()
    go_to(page, "Cases")
    press(page, "Upload reports")
    upload(REPORTS)

    go_to(page, "Schema")
    press(page, "Change the schema")
    press(page, "Start the draft")
    press(page, "Add a field")
    page.get_by_label("Label").fill("Budding")
    page.get_by_label("Type").select_option("number")
    page.get_by_label("Definition").fill("The number of fields of view with buds.")
    page.get_by_label("Cue words").fill("budding")
    page.get_by_label("Of a count out of a total").select_option("part")
    shoot(page, "cancer-own-field")
    press(page, "Save field")
    shoot(page, "cancer-draft", full_page=False)
    press(page, "Add from the library")
    page.get_by_label("Search the library").fill("performance")
    press(page, "Search")
    press(page, "Add ECOG")
    expect(page.get_by_role("link", name="Adapt ECOG")).to_be_visible()
    shoot(page, "cancer-library")
    publish()

    go_to(page, "References")
    press(page, "Import a reference")
    page.get_by_label("Name").fill("Registry")
    upload(REGISTRY)

    go_to(page, "Schema")
    press(page, "Change the schema")
    press(page, "Start the draft")
    press(page, "Budding")
    page.get_by_label("Cue words").fill("budding, tumour buds")
    press(page, "Save field")
    press(page, "Try on a reference")
    shoot(page, "cancer-try")
    press(page, "Try it")
    expect(page.get_by_text("The draft: 0 of 2 cases read")).to_be_visible()
    shoot(page, "cancer-trying")
    factories.work()
    expect(page.locator(".tallies tbody td")).to_have_text(["2", "1", "2", "1", "0"])
    expect(page.locator(".difference mark")).to_have_text("Tumour buds: 1")
    shoot(page, "cancer-tried")
    publish()

    go_to(page, "Benchmarks")
    press(page, "Start a benchmark")
    page.locator("[name=models][value=patterns]").check()
    page.locator("main button.primary").click()
    page.wait_for_load_state()
    for _step in ("the run", "its scores"):
        factories.work()
        page.reload()
    expect(page.locator(".heat tbody tr")).to_contain_text(["100"] * 4)
    shoot(page, "cancer-benchmark")
