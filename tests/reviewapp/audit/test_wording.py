import ast
import re

from reviewapp.audit.models import Event
from reviewapp.audit.wording import ACTIONS, action_in_words, details_in_words
from tests.needs import ROOT


def recorded_actions():
    """Whatever is spelt like an action in a module that records any."""
    for path in (ROOT / "reviewapp").rglob("*.py"):
        if "reviewapp.audit.log import" in (source := path.read_text()):
            # A serializer's source is spelt the same way.
            for node in ast.walk(ast.parse(re.sub(r'source="[\w.]+"', "source=None", source))):
                text = node.value if isinstance(node, ast.Constant) else None
                if re.fullmatch(
                    r"(?!reviewapp|analytics)[a-z_]+\.(?!(?:html|json|csv|zip|txt)$)[a-z_]+",
                    str(text),
                ):
                    yield text


def test_every_action_that_is_recorded_has_words():
    actions = set(recorded_actions())
    assert actions >= {"case.read", "run.pause", "schema.edit_draft"}
    assert actions - ACTIONS.keys() == set()


def test_any_entry_can_be_put_in_words():
    detail = {"run": 3, "round": 4, "verdict": 9, "new_rows": 1200, "case_ids": False}
    event = Event(action="some_thing.do_more", detail=detail)
    assert action_in_words(event) == "Some thing: do more"
    assert list(details_in_words(event, {"run": {3: "Baseline"}, "round": {}})) == [
        "Run: Baseline",
        "Round: number 4",
        "New rows: 1,200",
        "Real case ids: no",
    ]
