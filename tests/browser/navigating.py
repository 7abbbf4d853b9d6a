from reviewapp.web.studies.stages import TABS


def go_to(page, label):
    """By way of its stage, as a coordinator would."""
    stage = next(tab.stage for tab in TABS if tab.label == label)
    for navigation, name in (("Study", stage), ("This stage", label)):
        links = page.get_by_role("navigation", name=navigation, exact=True)
        links.get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()
