"""A dominant tag is one of the case's tags."""

from extraction.rules.case import Case
from extraction.schema.rules import DominantRule
from extraction.values import LIST_SEPARATOR, State

RULE = "dominant"


def include_dominant(rule: DominantRule, case: Case) -> None:
    dominant, tags = case.text(rule.tag), case.text(rule.among).split(LIST_SEPARATOR)
    if not dominant or dominant in tags or case.state(rule.among) is State.UNREADABLE:
        return
    whole = [
        option for option in case.fields[rule.among].option_values if option in (dominant, *tags)
    ]
    if dominant in whole:
        reason = f"The dominant tag, {dominant.replace('_', ' ')}, must be among the tags."
        sources = (rule.tag, rule.among)
        case.correct(RULE, rule.among, LIST_SEPARATOR.join(whole), reason, sources=sources)
    case.flag(RULE, rule.tag, "The dominant tag was not among the tags that were given.")
