"""Checks of nodes and stage against each other. A stated stage is never overwritten."""

import re

from extraction.rules.case import Case
from extraction.schema.rules import NodesRule, SecondPrimaryRule, StageRule
from extraction.text.context import affirmed
from extraction.text.cues import mentions
from extraction.values import State

NODES, STAGE, SECOND_PRIMARY = "nodes", "stage", "second_primary"

_OUT_OF = re.compile(r"\d ?(?:/|of|out of) ?\d")


def check_nodes(rule: NodesRule, case: Case) -> None:
    stage = case.stage(rule.pathological_stage)
    nodes = stage.part("N") if stage else None
    # A cN in a pathological stage says nothing of what pathology found.
    category = nodes.category if nodes and nodes.method != "c" else ""
    status = case.which_of(rule.status, "present", "absent")
    if case.text(rule.count):
        _drop_unconfirmed_count(rule, case, category)
    count = case.number(rule.count)

    # What each other field says of the nodes: True if they hold tumour.
    others: dict[str, bool] = {}
    if category not in ("", "X"):
        others[f"the pathological stage is N{category}"] = category != "0"
    if status:
        others[f"lymph node status is {status}"] = status == "present"
    for finding, positive in others.items():
        if count is not None and positive != (count > 0):
            case.flag(NODES, rule.count, f"The count of positive nodes is {count}, but {finding}.")

    findings = [*others.values(), *([] if count is None else [count > 0])]
    states = {case.state(key) for key in (rule.count, rule.status, rule.pathological_stage)}
    none_positive = not any(findings) and states != {None} and State.FAILED not in states
    if case.which_of(rule.extension, "present") and (none_positive or not all(findings)):
        case.flag(NODES, rule.extension, "Extranodal extension is present without a positive node.")


def _drop_unconfirmed_count(rule: NodesRule, case: Case, category: str) -> None:
    if category == "X":
        reason = "The stage is pNX: no nodes were assessed by pathology."
        case.correct(NODES, rule.count, "", reason, sources=(rule.pathological_stage,))
        return
    wording = case.wording(rule.count)
    sources = f"{wording}; {case.wording(rule.status)}"
    if category or _OUT_OF.search(wording) or mentions(affirmed(sources), rule.pathology):
        return
    if mentions(sources, rule.imaging) or case.which_of(rule.status, "suspected"):
        reason = "The nodes were seen only on imaging or examination, not counted by pathology."
        if case.state(rule.pathological_stage) is State.FAILED:
            case.flag(NODES, rule.count, "The nodes may have been seen only on imaging.")
        else:
            case.correct(NODES, rule.count, "", reason, sources=(rule.count, rule.status))


def check_stage(rule: StageRule, case: Case) -> None:
    size = case.quantity(rule.size)
    if size is None or size.bound.is_upper or not case.which_of(rule.site, *rule.sites):
        return
    unit = case.fields[rule.size].unit
    for key in rule.stages:
        stage = case.stage(key)
        # A stage after treatment or at recurrence is not that of the tumour that was measured.
        if stage is None or stage.timing:
            continue
        category = "T" + stage.category("T")[:1]
        largest = rule.largest.get(category)
        if largest is not None and size.position > largest:
            message = f"{category} is at most {largest:g} {unit}, but the tumour is {size.shown}."
            case.flag(STAGE, key, message)


def flag_second_primary(rule: SecondPrimaryRule, case: Case) -> None:
    for key, value in case.values.items():
        if mentions(affirmed(value.detail), rule.phrases):
            message = "There is a second primary. Check that this value is for the higher stage."
            case.flag(SECOND_PRIMARY, key, message)
