"""One case through a model: split to fit, asked prompt by prompt, checked and merged."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from extraction.fields import Field, FieldType
from extraction.llm.evidence import to_value
from extraction.llm.passages import Passage, halve, render, split_to_fit
from extraction.llm.plan import Plan
from extraction.llm.prompts import Prompt
from extraction.llm.replies import ReplyForm
from extraction.llm.rereading import excerpt, is_unsettled, noting_the_parts
from extraction.llm.second_opinion import with_second_opinion
from extraction.llm.sentences import split_sentences
from extraction.llm.server import History, Server
from extraction.llm.voting import vote
from extraction.patterns.reader import recognise
from extraction.resolve.resolving import resolve
from extraction.schema import Schema
from extraction.servers.calls import Call, Cause
from extraction.servers.errors import ModelUnusable
from extraction.values import FAILED, NO_ANSWER, Basis, Candidate, Flag, Report, Source, Value

Candidates = dict[str, list[Candidate]]

_NOTHING_TO_READ = Flag("evidence", "The case has no report text, so the model was not asked.")
_TRIAL_REPORT = Report("note", "This is a test note about an invented patient. She is well.")


def extract_case(
    plan: Plan,
    schema: Schema,
    reports: Sequence[Report],
    server: Server,
    *,
    earlier: Sequence[Call] = (),
    record: Callable[[Call], None] = lambda call: None,
) -> dict[str, Value]:
    """A value for each of the plan's fields. Raises Unreachable or ModelUnusable.

    Each new call goes to `record` as soon as it ends. An accepted call in `earlier` with the same
    request is not sent again, so a retry pays only for what failed.
    """
    values = ask_model(plan, schema, reports, server, earlier=earlier, record=record)
    return with_second_opinion(schema, reports, values)


def ask_model(
    plan: Plan,
    schema: Schema,
    reports: Sequence[Report],
    server: Server,
    *,
    earlier: Sequence[Call],
    record: Callable[[Call], None],
) -> dict[str, Value]:
    """The part of `extract_case` that needs the server."""
    sentences = split_sentences(reports)
    if not sentences:
        return dict.fromkeys(plan.fields, Value(NO_ANSWER, flags=(_NOTHING_TO_READ,)))
    server.check_digest(plan.model, plan.digest)
    sources = recognise(schema, reports)

    def ask(number: int) -> dict[str, Value]:
        seeded = plan.model_copy(update={"seed": plan.seed + number})
        history = History(earlier, record)
        reader = _CaseReader(seeded, schema, server, history, len(sentences), sources)
        candidates: Candidates = {key: [] for key in plan.fields}
        for name, group in _groups(plan, sentences):
            label = f", vote {number + 1}{name}" if plan.votes > 1 else name
            for key, given in reader.read(group, label).items():
                candidates[key] += given
        fields = [schema.by_key[key] for key in plan.fields]
        return {
            field.key: resolve(field, schema.policy(field), candidates[field.key])
            for field in fields
        }

    ballots = [ask(number) for number in range(plan.votes)]
    if plan.votes == 1:
        return ballots[0]
    return {
        key: vote(schema.by_key[key], [ballot[key] for ballot in ballots]) for key in plan.fields
    }


def trial(plan: Plan, schema: Schema, server: Server) -> None:
    """Ask for one field of a tiny text. This also loads the model and caches the definitions."""
    server.check_digest(plan.model, plan.digest)
    key = min(plan.fields, key=lambda key: schema.by_key[key].type is not FieldType.CHOICE)
    prompt = next(prompt for prompt in plan.prompts if key in prompt.fields)
    passage = split_sentences([_TRIAL_REPORT])
    form = ReplyForm(schema, [key])
    question = plan.question(prompt, render(passage), form.json_schema(len(passage)))
    call = server.ask("Trial", question, form.read)
    # A small model may begin in the right form and run on. That fails a case, not the model.
    has_run_on = call.failure == Cause.CUT_OFF and f'"{key}"' in call.reply
    if call.failure and not has_run_on:
        # The text is invented, so the server's own words, often "out of memory", are safe to show.
        said = f" It said: {call.reply[:300]}" if call.reply.strip() else ""
        raise ModelUnusable(
            f"A trial call to '{plan.model}' at {server.url} failed; try another model or a "
            f"different context window. {Cause(call.failure).message}{said}"
        )


class _CaseReader:
    def __init__(
        self,
        plan: Plan,
        schema: Schema,
        server: Server,
        history: History,
        sentences: int,
        sources: Sequence[Source],
    ) -> None:
        self._plan, self._schema, self._server = plan, schema, server
        self._history = history
        self._sentences, self._sources = sentences, sources
        self._failed: set[str] = set()

    def read(self, group: Passage, name: str) -> Candidates:
        """Reports that belong together, in as many parts as the window needs."""
        candidates: Candidates = {key: [] for key in self._plan.fields}
        parts = split_to_fit(group, self._plan.room)
        for number, part in enumerate(parts, 1):
            label = f"{name}, part {number} of {len(parts)}" if parts[1:] else name
            self._read_part(part, self._plan.prompts, label, candidates)
        for prompt in self._plan.prompts:
            for key in prompt.fields:
                field = self._schema.by_key[key]
                if is_unsettled(field, self._schema.merging, candidates[key]):
                    candidates[key] = self._reread(field, prompt, group, name, candidates[key])
        return candidates

    def _read_part(
        self, passage: Passage, prompts: Sequence[Prompt], name: str, into: Candidates
    ) -> None:
        """All prompts for one passage, back to back, so that the server reads it only once."""
        for index, prompt in enumerate(prompts):
            if prompt.name in self._failed:
                continue  # no further part can save its fields
            form = ReplyForm(self._schema, prompt.fields)
            call = self._call(prompt, passage, form, name)
            if call.failure == Cause.TOO_LONG and len(passage) > 1:
                for number, half in enumerate(halve(passage), 1):
                    self._read_part(half, prompts[index:], f"{name}, half {number}", into)
                return
            if call.failure:
                self._failed.add(prompt.name)
            for key, candidate in self._candidates(call, form, prompt.fields, passage).items():
                into[key].append(candidate)

    def _reread(
        self, field: Field, prompt: Prompt, group: Passage, name: str, parts: list[Candidate]
    ) -> list[Candidate]:
        """The answer from the excerpt, or else the parts' own, for the field's rule to merge."""
        passage = excerpt(field, group, parts)
        form = ReplyForm(self._schema, [field.key])
        call = self._call(prompt, passage, form, f"{name}, {field.key} again")
        if call.failure == Cause.TOO_LONG:
            return parts
        candidate = self._candidates(call, form, [field.key], passage)[field.key]
        if candidate.value.found:
            return [replace(candidate, value=noting_the_parts(candidate.value, parts))]
        return [candidate] if call.failure else parts

    def _candidates(
        self, call: Call, form: ReplyForm, keys: Sequence[str], passage: Passage
    ) -> dict[str, Candidate]:
        if call.failure:
            failed = Value(FAILED, detail=Cause(call.failure).message)
            return dict.fromkeys(keys, Candidate(failed, self._sources[passage[0].span.report]))
        candidates = {}
        for key, answer in form.read(call.reply).items():
            field = self._schema.by_key[key]
            value = to_value(field, answer, passage)
            # Of several reports that it rests on, the one that counts for most.
            spans = value.evidence or [sentence.span for sentence in passage]
            sources = [self._sources[span.report] for span in spans]
            candidates[key] = Candidate(
                value,
                min(sources, key=self._schema.policy(field).rank),
                is_total=value.basis is Basis.STATED,
                specimens=answer.specimens,
            )
        return candidates

    def _call(self, prompt: Prompt, passage: Passage, form: ReplyForm, name: str) -> Call:
        partial = len(passage) < self._sentences
        json_schema = form.json_schema(len(passage))
        question = self._plan.question(prompt, render(passage), json_schema, partial=partial)
        return self._server.ask(prompt.name + name, question, form.read, self._history)


def _groups(plan: Plan, sentences: Passage) -> list[tuple[str, Passage]]:
    """What is read together, with the words that follow the prompt's name in its calls' labels."""
    if not plan.mode.separate_reports:
        return [("", sentences)]
    by_report = groupby(sentences, key=lambda sentence: sentence.span.report)
    return [(f", report {index + 1}", list(group)) for index, group in by_report]
