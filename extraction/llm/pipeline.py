"""One case through a model: read passage by passage, merged, and put to a vote."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from extraction.fields import FieldType
from extraction.llm.memory import Memory
from extraction.llm.notes import NoteReader, news_of
from extraction.llm.omissions import marked
from extraction.llm.passages import Passage
from extraction.llm.plan import Plan
from extraction.llm.reading import CaseReader
from extraction.llm.replies import NotesForm, ReplyForm
from extraction.llm.second_opinion import with_second_opinion
from extraction.llm.sentences import split_sentences
from extraction.llm.server import History, Server
from extraction.llm.voting import vote
from extraction.patterns.reader import read_case, recognise
from extraction.resolve.notes import Notes
from extraction.resolve.resolving import resolve
from extraction.schema import Schema
from extraction.servers.calls import Call, Cause
from extraction.servers.errors import ModelUnusable
from extraction.values import NO_ANSWER, Candidate, Flag, Report, Value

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
    memory: Memory | None = None,
) -> dict[str, Value]:
    """A value for each of the plan's fields. Raises Unreachable or ModelUnusable.

    Each new call goes to `record` as soon as it ends. An accepted call in `earlier` with the same
    request is not sent again, so a retry pays only for what failed. Nor is a field asked for whose
    answer is in `memory`.
    """
    opinions, history = read_case(schema, reports), History(earlier, record)
    values = ask_model(plan, schema, reports, opinions, server, history, memory or Memory())
    return with_second_opinion(schema, opinions, values)


def ask_model(
    plan: Plan,
    schema: Schema,
    reports: Sequence[Report],
    opinions: Mapping[str, Value],
    server: Server,
    history: History,
    memory: Memory,
) -> dict[str, Value]:
    """The part of `extract_case` that needs the server. `opinions` are what `patterns` reads."""
    values = dict.fromkeys(plan.fields, Value(NO_ANSWER, flags=(_NOTHING_TO_READ,)))
    if not any(report.text.strip() for report in reports):
        return values
    sentences = marked(_in_time(plan, reports), opinions)
    notes = Notes(reports, schema.dated_fields)
    sources = recognise(schema, reports) if sentences else []

    def ask(seeded: Plan, vote_label: str) -> dict[str, Value]:
        reader = CaseReader(seeded, schema, server, history, memory, len(sentences), sources)
        candidates: dict[str, list[Candidate]] = defaultdict(list)
        for label, passage, keys in _readings(plan, sentences):
            for key, given in reader.read(passage, keys, vote_label + label).items():
                candidates[key] += given
        read = {
            field.key: resolve(field, schema.policy(field), candidates[field.key])
            for field in map(schema.by_key.__getitem__, list(candidates))
        }
        if prompt := plan.notes_prompt:
            read |= NoteReader(
                seeded, prompt, schema, server, history, memory, notes, vote_label
            ).read()
        return values | read

    if plan.votes == 1:
        return ask(plan, "")
    ballots = [ask(seeded, f", vote {number}") for number, seeded in enumerate(_votes(plan), 1)]
    return {
        key: vote(schema.by_key[key], [ballot[key] for ballot in ballots]) for key in plan.fields
    }


def count_answers(
    plan: Plan, schema: Schema, reports: Sequence[Report], memory: Memory
) -> tuple[int, int]:
    """How many answers the case needs, and how many of them the model has yet to be asked for."""
    readings = [(passage, keys) for _, passage, keys in _readings(plan, _in_time(plan, reports))]
    if prompt := plan.notes_prompt:
        news = news_of(Notes(reports, schema.dated_fields))
        readings += [(passage, prompt.fields) for passage in news.values()]
    needed = known = 0
    for seeded in _votes(plan):
        for passage, keys in readings:
            needed += len(keys)
            known += len(memory.recall(seeded, schema, keys, passage))
    return needed, needed - known


def trial(plan: Plan, schema: Schema, server: Server) -> None:
    """Ask for one field of a tiny text. This also loads the model and caches the definitions."""
    server.check_digest(plan.model, plan.digest)
    key = min(plan.fields, key=lambda key: schema.by_key[key].type is not FieldType.CHOICE)
    prompt = next(prompt for prompt in plan.prompts if key in prompt.fields)
    passage = split_sentences([_TRIAL_REPORT])
    if prompt.system:
        name, listed = key, NotesForm(schema, [key])
        call = server.ask("Trial", plan.question_of_notes(prompt, passage, listed), listed.read)
    else:
        form = ReplyForm(schema, [key], plan.reply)
        name = form.required[0]
        call = server.ask("Trial", plan.question(prompt, passage, form), form.read)
    # A small model may begin in the right form and run on. That fails a case, not the model.
    has_run_on = call.failure == Cause.CUT_OFF and f'"{name}"' in call.reply
    if call.failure and not has_run_on:
        # The text is invented, so the server's own words, often "out of memory", are safe to show.
        said = f" It said: {call.reply[:300]}" if call.reply.strip() else ""
        raise ModelUnusable(
            f"A trial call to '{plan.model}' at {server.url} failed; try another model or a "
            f"different context window. {Cause(call.failure).message}{said}"
        )


def _votes(plan: Plan) -> list[Plan]:
    return [plan.model_copy(update={"seed": plan.seed + number}) for number in range(plan.votes)]


def _in_time(plan: Plan, reports: Sequence[Report]) -> Passage:
    """What the fields that are not dated may read."""
    sentences = split_sentences(reports) if plan.undated_fields else []
    return [sentence for sentence in sentences if not reports[sentence.span.report].is_late]


def _readings(plan: Plan, sentences: Passage) -> Iterator[tuple[str, Passage, Sequence[str]]]:
    """What is read together and for which fields, after the words that label its calls."""
    if sentences and not plan.mode.separate_reports:
        yield "", sentences, plan.undated_fields
        return
    for index, report in groupby(sentences, key=lambda sentence: sentence.span.report):
        yield f", report {index + 1}", list(report), plan.undated_fields
