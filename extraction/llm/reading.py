"""Some fields of one passage: recalled if they can be, or else asked for in parts that fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from extraction.llm.evidence import to_value
from extraction.llm.memory import Memory, Said
from extraction.llm.passages import Passage, halve, split_to_fit
from extraction.llm.plan import Plan
from extraction.llm.prompts import Prompt
from extraction.llm.replies import Answer, ReplyForm, ends_in_a_detail
from extraction.llm.rereading import excerpt, is_unsettled, noting_the_parts
from extraction.llm.server import History, Server
from extraction.schema import Schema
from extraction.servers.calls import Call, Cause
from extraction.values import FAILED, Basis, Candidate, Source, Value

Answers = dict[str, list[Said]]


@dataclass
class CaseReader:
    plan: Plan
    schema: Schema
    server: Server
    history: History
    memory: Memory
    sentences_in_case: int
    sources: Sequence[Source]
    _failed_prompts: set[str] = field(default_factory=set, init=False)
    _has_checked_model: bool = field(default=False, init=False)

    def read(self, passage: Passage, keys: Sequence[str], label: str) -> dict[str, list[Candidate]]:
        """`passage` is any of the case's sentences, in order. `label` follows a prompt's name."""
        answers = self.memory.recall(self.plan, self.schema, keys, passage)
        if unknown := [key for key in keys if key not in answers]:
            answers |= self._ask(passage, unknown, label)
        return {key: self._candidates(key, answers[key], passage) for key in keys}

    def _ask(self, passage: Passage, keys: Sequence[str], label: str) -> Answers:
        if not self._has_checked_model:
            self.server.check_digest(self.plan.model, self.plan.digest)
            self._has_checked_model = True
        answers: Answers = {key: [] for key in keys}
        parts = split_to_fit(passage, self.plan.room)
        for number, part in enumerate(parts, 1):
            name = f"{label}, part {number} of {len(parts)}" if parts[1:] else label
            self._ask_of_part(passage, part, self.plan.prompts, name, answers)
        whole: Answers = {}
        for prompt in self.plan.prompts:
            for key in filter(answers.__contains__, prompt.fields):
                answers[key] += self._second_look(passage, prompt, key, label, answers[key])
                has_failed = any(said.failure for said in answers[key])
                if not has_failed and prompt.name not in self._failed_prompts:
                    whole[key] = answers[key]
        self.memory.keep(self.plan, passage, whole)
        return answers

    def _ask_of_part(
        self, passage: Passage, part: Passage, prompts: Sequence[Prompt], label: str, into: Answers
    ) -> None:
        """All prompts for one part, back to back, so that the server reads it only once."""
        for index, prompt in enumerate(prompts):
            keys = [key for key in prompt.fields if key in into]
            if not keys or prompt.name in self._failed_prompts:
                continue  # no further part can save a failed prompt's fields
            form = self.plan.form(self.schema, keys, part)
            call, answers = self._call(passage, part, prompt, form, label)
            if call.failure == Cause.CUT_OFF and ends_in_a_detail(call.reply):
                form = self.plan.form(self.schema, keys, part, details=False)
                call, answers = self._call(passage, part, prompt, form, f"{label}, without details")
            failure = call.failure
            if failure == Cause.TOO_LONG and len(part) > 1:
                for number, half in enumerate(halve(part), 1):
                    name = f"{label}, half {number}"
                    self._ask_of_part(passage, half, prompts[index:], name, into)
                return
            if failure:
                self._failed_prompts.add(prompt.name)
            start = passage.index(part[0])
            stop = None if part[-1] is passage[-1] else start + len(part)
            for key in keys:
                into[key].append(Said(answers.get(key, Answer()), start, stop, failure=failure))

    def _second_look(
        self, passage: Passage, prompt: Prompt, key: str, label: str, said: list[Said]
    ) -> list[Said]:
        if len(said) < 2:
            return []
        field, parts = self.schema.by_key[key], self._candidates(key, said, passage)
        if not is_unsettled(field, self.schema.merging, parts):
            return []
        shown, form = excerpt(field, passage, parts), ReplyForm(self.schema, [key], self.plan.reply)
        call, answers = self._call(passage, shown, prompt, form, f"{label}, {key} again")
        if call.failure == Cause.TOO_LONG:
            return []
        return [Said(answers.get(key, Answer()), is_second_look=True, failure=call.failure)]

    def _call(
        self, passage: Passage, shown: Passage, prompt: Prompt, form: ReplyForm, label: str
    ) -> tuple[Call, dict[str, Answer]]:
        """With any answers, which cite by the whole passage's numbers."""
        is_partial = len(shown) < self.sentences_in_case
        question = self.plan.question(prompt, shown, form, partial=is_partial)
        call = self.server.ask(prompt.name + label, question, form.read, self.history)
        if call.failure:
            return call, {}
        in_passage = {sentence.span: number for number, sentence in enumerate(passage, 1)}
        numbers = {number: in_passage[sentence.span] for number, sentence in enumerate(shown, 1)}
        return call, {
            key: replace(answer, sentences=tuple(filter(None, map(numbers.get, answer.sentences))))
            for key, answer in form.read(call.reply).items()
        }

    def _candidates(self, key: str, said: list[Said], passage: Passage) -> list[Candidate]:
        """The answer of a second look, or else the parts' own, for the field's rule to merge."""
        candidates = [self._candidate(key, one, passage) for one in said]
        if not (said and said[-1].is_second_look):
            return candidates
        *parts, last = candidates
        if last.value.found:
            return [replace(last, value=noting_the_parts(last.value, parts))]
        return [last] if said[-1].failure else parts

    def _candidate(self, key: str, said: Said, passage: Passage) -> Candidate:
        shown = passage[said.start : said.stop]
        if said.failure:
            failed = Value(FAILED, detail=Cause(said.failure).message)
            return Candidate(failed, self.sources[shown[0].span.report])
        field = self.schema.by_key[key]
        value = to_value(field, said.answer, passage)
        # Of several reports that it rests on, the one that counts for most.
        spans = value.evidence or [sentence.span for sentence in shown]
        sources = [self.sources[report] for report in sorted({span.report for span in spans})]
        return Candidate(
            value,
            min(sources, key=self.schema.policy(field).rank),
            is_total=value.basis is Basis.STATED,
            specimens=said.answer.specimens,
        )
