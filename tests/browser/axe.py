"""axe-core, run through the browser's driver so that the page's CSP stays on."""

import pytest


def assert_accessible(page):
    """The page, as it stands, has no serious or critical finding."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="needs axe-core")
    # A preview is dimmed while it is being fetched.
    page.locator("#preview.htmx-request, .htmx-request #preview").wait_for(state="detached")
    findings = [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in axe.Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not findings, "\n".join(findings)
