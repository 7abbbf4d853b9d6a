"""Which earlier answers a run may use. extraction.llm.memory says which of them still hold."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q

from extraction.llm.memory import Memory, Notes
from extraction.llm.plan import Plan
from reviewapp.runs.models import Memo, Run


@dataclass(frozen=True)
class Reusing:
    afresh: bool = False
    # A person's word for what a server that gives no digest cannot show.
    same_model: bool = False

    def of(self, plan: Plan) -> Run.Reuse:
        if plan.votes > 1:
            return Run.Reuse.APART
        if self.afresh or not (plan.has_digest or self.same_model):
            return Run.Reuse.AFRESH
        return Run.Reuse.EARLIER


def memories(run: Run, cases: Collection[int]) -> dict[int, Memory]:
    """For each case, with runs' primary keys as origins. A run always has its own answers."""
    whose = Q(run_case__run=run.pk or 0)  # it has none until it starts
    if run.reuse == Run.Reuse.EARLIER:
        whose |= ~Q(run_case__run__reuse=Run.Reuse.APART)
    memos = Memo.objects.filter(whose, run_case__case__in=cases).order_by("pk")
    notes: dict[int, list[tuple[int, Notes]]] = defaultdict(list)
    for case, origin, answers in memos.values_list("run_case__case", "run_case__run", "answers"):
        notes[case].append((origin, answers))
    return {case: Memory(notes[case]) for case in cases}


def origins(run: Run, memory: Memory) -> dict[str, int]:
    """By field key, the newest of the other runs whose answers went into its value."""
    others = {key: runs - {run.pk} for key, runs in memory.origins.items()}
    return {key: max(runs) for key, runs in others.items() if runs}
