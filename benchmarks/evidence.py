"""Two ways to ask a model for evidence: the numbers of sentences, or quotes.

python -m benchmarks.evidence --model NAME [--reports N] [--longest CHARACTERS]
"""

import copy
import json
from collections import Counter
from dataclasses import replace

from benchmarks.registry import load_registry
from benchmarks.samples import draw, options
from extraction.llm.evidence import holds_cue
from extraction.llm.passages import Passage
from extraction.llm.plan import Plan, make_plan
from extraction.llm.replies import ReplyForm
from extraction.llm.sentences import split_sentences
from extraction.llm.server import Server
from extraction.schema import built_in_schema
from extraction.schema.variants import ReplyStyle, Variant
from extraction.servers.interface import Question
from extraction.values import NOT_INFERRED, Report

FIELDS = (
    "anatomic_site",
    "tumor_differentiation",
    "lymphovascular_invasion",
    "perineural_invasion",
)


def reworded(text: str, *changes: tuple[str, str]) -> str:
    for old, new in changes:
        if old not in text:
            raise ValueError(f"The prompt no longer says: {old}")
        text = text.replace(old, new)
    return text


def asking_for(question: Question, passage: Passage, *, quote: bool) -> Question:
    """Our question with its sentences unnumbered, asking for a quote or for no evidence at all."""
    numbers = question.system.partition("Each sentence of")[2].partition(" at most. ")[0]
    meaning = '"quote" is the few words of the reports that show the answer, copied exactly. '
    system = reworded(
        question.system,
        (f"Each sentence of{numbers} at most. ", meaning if quote else ""),
        (", sentences", ", quote" if quote else ""),
    )
    user = reworded(
        question.user,
        (",[7]", ',"quote"' if quote else ""),
        *((f"\n[{number}] ", "\n") for number in range(1, len(passage) + 1)),
    )
    form = copy.deepcopy(question.form or {})
    for field in form["properties"].values():
        for shape in field["anyOf"]:
            if len(items := shape["prefixItems"]) > 1:
                items[1:2] = [{"type": "string"}] if quote else []
                shape["minItems"] = shape["maxItems"] = len(items)
    return replace(question, system=system, user=user, form=form)


def measure(server: Server, plan: Plan, reports: dict[str, Report], *, quote: bool) -> Counter[str]:
    schema, registry = built_in_schema(), load_registry()
    [prompt] = plan.prompts
    form = ReplyForm(schema, prompt.fields, plan.reply)
    tally: Counter[str] = Counter()
    for case_id, report in reports.items():
        passage = split_sentences([report])
        question = plan.question(prompt, passage, form)
        if quote:
            question = asking_for(question, passage, quote=True)
        call = server.ask(prompt.name, question, json.loads)
        print(f"{case_id} {call.failure} {call.reply}", flush=True)
        tally["output tokens"] += call.output_tokens
        tally["output seconds"] += round(call.seconds - call.prompt_seconds)
        tally["prompt tokens"] += call.prompt_tokens
        tally["failed calls"] += bool(call.failure)
        for key, (answer, *rest) in ({} if call.failure else json.loads(call.reply)).items():
            if answer == NOT_INFERRED:
                continue
            cited = [rest[0]] if quote else [passage[number - 1].text for number in rest[0]]
            real = [
                text for text in cited if _folded(text) and _folded(text) in _folded(report.text)
            ]
            tally["found values"] += 1
            tally["matching the registry"] += answer == registry[case_id][key]
            tally["evidence in the report"] += bool(real)
            tally["and holding a cue word"] += holds_cue(schema.by_key[key], " ".join(real))
    return tally


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def main() -> None:
    arguments = options(__doc__, model="smollm2:1.7b-q4_K_M", reports=3).parse_args()
    server = Server(arguments.host, timeout=3600)
    model = server.describe(arguments.model)
    settings = {
        "threads": arguments.threads,
        "variant": Variant(label="Full", reply=ReplyStyle.FULL),
    }
    plan = make_plan(built_in_schema(), model, mode=1, fields=FIELDS, **settings)
    reports = draw(arguments, labelled=FIELDS)
    numbers = measure(server, plan, reports, quote=False)
    quotes = measure(server, plan, reports, quote=True)
    print(f"\n{'':24} numbers  quotes")
    for row in dict.fromkeys([*numbers, *quotes]):
        print(f"{row:24}{numbers[row]:8}{quotes[row]:8}")


if __name__ == "__main__":
    main()
