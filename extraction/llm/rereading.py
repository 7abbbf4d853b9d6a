"""A second look at a field that the parts of a long case answered differently.

No rule can tell whether a later specimen clears an earlier margin, or whether two counts are of the
same nodes. The model can, once the sentences that bear on the field stand side by side.
"""

from collections.abc import Sequence

from extraction.fields import Field
from extraction.llm.evidence import holds_cue
from extraction.llm.passages import Passage
from extraction.llm.sentences import Boundary
from extraction.resolve.pooling import doubted
from extraction.schema.merging import MergeRule, MergeSpec
from extraction.values import Candidate, State, Value


def is_unsettled(field: Field, spec: MergeSpec, candidates: Sequence[Candidate]) -> bool:
    if not spec.of(field).reread or any(one.value.state is State.FAILED for one in candidates):
        return False
    answers = _answers(candidates)
    if spec.rule(field) is MergeRule.SUM:  # two equal counts may be one restated, or two sides
        return sum(answer != "0" for answer in answers) > 1
    return len(set(answers)) > 1


def excerpt(field: Field, passage: Passage, candidates: Sequence[Candidate]) -> Passage:
    """The cited sentences and those with a cue, each with its heading and its neighbours."""
    cited = {span for candidate in candidates for span in candidate.value.evidence}
    kept, heading = set(), 0
    for at, sentence in enumerate(passage):
        if sentence.boundary >= Boundary.SECTION:
            heading = at
        if sentence.span in cited or holds_cue(field, sentence.text):
            kept |= {heading, at - 1, at, at + 1}
    return [sentence for at, sentence in enumerate(passage) if at in kept]


def noting_the_parts(value: Value, candidates: Sequence[Candidate]) -> Value:
    answers = ", ".join(_answers(candidates))
    return doubted(value, f"Parts of the case gave {answers}, so they were read again together.")


def _answers(candidates: Sequence[Candidate]) -> list[str]:
    return [candidate.value.text for candidate in candidates if candidate.value.found]
