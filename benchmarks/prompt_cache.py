"""What the order of a prompt saves, and what evidence costs, on one model in one run.

    python -m benchmarks.prompt_cache --model NAME [--reports N] [--longest CHARACTERS]

The paper's arrangement gives P1 and P2 each its own instructions, before the report. A server
with one slot then finds nothing in its cache, and reads the report twice.
"""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.evidence import asking_for
from benchmarks.samples import draw, options
from extraction.llm.passages import Passage, render, split_to_fit
from extraction.llm.plan import Plan, make_plan
from extraction.llm.prompts import system_message, user_message
from extraction.llm.replies import ReplyForm
from extraction.llm.sentences import split_sentences
from extraction.llm.server import Server
from extraction.schema import built_in_schema
from extraction.servers.calls import Call
from extraction.servers.interface import Question

OURS, NO_EVIDENCE, PAPER = "ours", "ours, no evidence", "instructions first"


def questions(plan: Plan, passage: Passage, arm: str) -> Iterator[Question]:
    schema = built_in_schema()
    for prompt in plan.prompts:
        form = ReplyForm(schema, prompt.fields).json_schema(len(passage))
        question = plan.question(prompt, render(passage), form)
        if arm != OURS:
            # The paper numbers no sentences, so it is not charged for reading numbers.
            question = asking_for(question, passage, quote=False)
        if arm == PAPER:
            own = system_message(schema, [schema.by_key[key] for key in prompt.fields])
            reply_form = question.system[question.system.index("# Reply") :]
            report, _, instruction = question.user.rpartition("\n\n")
            system = user_message(own.partition("# Reply")[0], reply_form, instruction)
            # Only its prompt time is compared, so it need not write a reply.
            question = replace(question, system=system, user=report, reply_tokens=1)
        yield question


def main() -> None:
    arguments = options(__doc__, model="smollm2:135m-q8_0", reports=20).parse_args()
    server = Server(arguments.host, timeout=3600)
    plan = make_plan(built_in_schema(), server.describe(arguments.model), threads=arguments.threads)
    passages = [
        passage
        for report in draw(arguments).values()
        for passage in split_to_fit(split_sentences([report]), plan.room)
    ]
    # Load the model, and empty the cache of any earlier run.
    first = next(questions(plan, passages[0], PAPER))
    server.ask("load", replace(first, system="", user="Hello."), str)

    calls = {}
    for arm in (OURS, PAPER, NO_EVIDENCE):
        calls[arm] = [
            server.ask(arm, question, str)
            for passage in passages
            for question in questions(plan, passage, arm)
        ]
        if arm == PAPER:
            print(_prompt_times(calls[OURS], calls[PAPER]), flush=True)
        else:
            print(f"{arm}: {_totals(calls[arm])}", flush=True)


def _prompt_times(ours: list[Call], paper: list[Call]) -> str:
    # A reply that the server broke off has no timings, so its twin is left out too.
    pairs = [(a.prompt_seconds, b.prompt_seconds) for a, b in zip(ours, paper, strict=True)]
    timed = [pair for pair in pairs if all(pair)]
    our_time, paper_time = map(sum, zip(*timed, strict=True))
    return (
        f"Prompt time over {len(timed)} of {len(pairs)} calls: ours {our_time:.0f} s, "
        f"{PAPER} {paper_time:.0f} s, ratio {our_time / paper_time:.2f}"
    )


def _totals(calls: list[Call]) -> str:
    return (
        f"{sum(call.seconds for call in calls):.0f} s in all, "
        f"{sum(call.output_tokens for call in calls)} output tokens, "
        f"{sum(bool(call.failure) for call in calls)} of {len(calls)} calls failed"
    )


if __name__ == "__main__":
    main()
