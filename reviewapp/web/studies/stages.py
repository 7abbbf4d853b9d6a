"""The stages of a study, and the pages of each that a person may open."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.studies.models import Study


class Stage(StrEnum):
    PREPARE = "Prepare"
    EXTRACT = "Extract"
    REVIEW = "Review"
    DATASET = "Dataset"
    ANALYSE = "Analyse"


class Tab(NamedTuple):
    stage: Stage | None
    label: str
    page: str  # the name of its address
    needs: Permission = Permission.READ
    open_to_panel: bool = False


TABS = (
    Tab(None, "Overview", "study", Permission.ENTER, open_to_panel=True),
    Tab(Stage.PREPARE, "Cases", "cases", open_to_panel=True),
    Tab(Stage.PREPARE, "Schema", "schema", Permission.ENTER, open_to_panel=True),
    Tab(Stage.EXTRACT, "Runs", "runs"),
    Tab(Stage.EXTRACT, "Benchmarks", "benchmarks"),
    Tab(Stage.EXTRACT, "Stability", "experiments"),
    Tab(Stage.REVIEW, "Rounds", "rounds", open_to_panel=True),
    Tab(Stage.REVIEW, "References", "references"),
    Tab(Stage.DATASET, "Values", "dataset", Permission.BROWSE),
    Tab(Stage.DATASET, "Checking", "checking"),
    Tab(Stage.DATASET, "Edits", "dataset_edits", Permission.BROWSE),
    Tab(Stage.DATASET, "Versions and export", "versions"),
    Tab(Stage.ANALYSE, "Cohort", "cohort"),
    Tab(Stage.ANALYSE, "Survival", "survival"),
    Tab(Stage.ANALYSE, "All results", "stored_results"),
    Tab(Stage.ANALYSE, "Report", "study_report"),
    Tab(None, "People", "people", Permission.STAFF, open_to_panel=True),
)


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool


class Navigation(NamedTuple):
    stages: list[Link]
    pages: list[Link]  # of the current stage


def navigation(
    study: Study, granted: Collection[Permission], *, blinded: bool, path: str
) -> Navigation:
    """A stage with just one page for this person goes by that page's name."""
    urls = {
        tab: reverse(tab.page, args=[study.pk])
        for tab in TABS
        if tab.needs in granted and (tab.open_to_panel or not blinded)
    }
    here = max((url for url in urls.values() if path.startswith(url)), key=len, default=None)
    groups: dict[str, list[Link]] = {}
    for tab, url in urls.items():
        groups.setdefault(tab.stage or tab.label, []).append(Link(tab.label, url, url == here))
    stages, pages = [], []
    for name, links in groups.items():
        is_current = any(link.is_current for link in links)
        stages.append(Link(name, links[0].url, is_current) if links[1:] else links[0])
        if is_current and links[1:]:
            pages = links
    return Navigation(stages, pages)
