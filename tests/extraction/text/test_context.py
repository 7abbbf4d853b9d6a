import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.text.amendments import amended_ranges, superseded_edits
from extraction.text.context import Context, affirmed
from extraction.text.cues import Phrases, mentions
from extraction.text.forms import box_edits, unit_edits
from extraction.text.triggers import Modifier


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no pain, fever or *cough*", "negated"),
        ("no pain, *cough*", ""),
        ("denies pain, *cough*", "negated"),
        ("denies pain but has a *cough*", ""),
        ("denies pain. *cough* at night", ""),
        ("(no pain) *cough*", ""),
        ("no necrosis, *cough*: yes", ""),
        ("*cough*: no", "negated"),
        ("pain: no\n*cough* at night", ""),
        ("pain and *cough* are absent", "negated"),
        ("carcinoma of no special type with *necrosis*", ""),
        ("*surgery* is not an option", "negated"),
        ("not diagnosed with *asthma*", "negated"),
        ("possible *cough*", "uncertain"),
        ("*cough* (suspected)", "uncertain"),
        ("if there is pain, fever or *cough*, call us", "hypothetical"),
        ("if asked, he admits a *cough*", ""),
        ("indications for a scan include:\n- pain\n- *cough*", "hypothetical"),
        ("his aunt has a *cough*", "someone_else"),
        ("*cough* (aunt)", "someone_else"),
        ("*pain*, cough (aunt)", ""),
        ("lives with his wife and son and has a *cough*", ""),
        ("his wife is well. she has a *cough*", "someone_else"),
        ("her sister is well. she has a *cough*", ""),
        ("history of *cough*", "past"),
        ("he quit *smoking*", "stopped"),
        ("he was told to quit *smoking*", ""),
        ("he quit *smoking* but restarted", "stopped resumed"),
        ("he quit *smoking* and resumed work", "stopped"),
    ],
)
def test_what_the_words_round_a_mention_do_to_it(text, expected):
    before, mention, after = text.split("*")
    context = Context(before + mention + after)
    where = len(before), len(before + mention)
    assert [
        modifier for modifier in Modifier if context.applies(modifier, *where)
    ] == expected.split()


def test_what_is_affirmed_keeps_its_own_spelling_and_place():
    text = "Résection; no radiotherapy, Chemotherapy"
    assert affirmed(text).split() == ["Résection;", ";", ",", "Chemotherapy"]
    assert len(affirmed(text)) == len(text)


@pytest.mark.parametrize(
    ("phrase", "text", "is_found"),
    [
        ("p16", "P-16 positive", True),
        ("p16", "p160", False),
        ("HER2", "her 2 sons", False),
        ("lymph node", "Lymph-nodes", True),
        ("Sjogren", "Sjögren's", True),
        ("grade I-II", "grade III", False),
        ("2", "1.2", False),
        ("arm", "harm", False),
    ],
)
def test_a_phrase_is_found_however_it_is_spelt_and_never_inside_another(phrase, text, is_found):
    assert mentions(text, [phrase]) is is_found


def test_the_longest_phrase_hides_the_shorter():
    phrases = Phrases([("seen", True), ("not seen", False), ("not", None)])
    assert [hit.meaning for hit in phrases.find("not seen, seen")] == [False, True]


PIECES = [
    *("no", "if", "his wife", "(", ")", ":", ",", ".", "\n", "quit", "resumed", "amended report"),
    *("changed from", "to", "should read", "☐", "☒", "[x]", "present", "(mm)", "2", "in"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_edits_are_in_order_and_scopes_lie_in_the_text(text):
    context = Context(text)
    for edits in (box_edits(text), unit_edits(text, "mm"), superseded_edits(context)):
        places = [place for start, end, _ in edits for place in (start, end)]
        assert [0, *places, len(text)] == sorted([0, *places, len(text)])
    extents = [scope.extent for modifier in Modifier for scope in context.triggers(modifier)]
    assert all(
        0 <= first <= last <= len(text) for first, last in [*extents, *amended_ranges(context)]
    )
