"""What a patient with 300 notes costs to read, and to open for review.

    python -m benchmarks.timeline --words 300

The notes are synthetic, 60% of each is copied from the one before, and the model is a stand-in
that counts 3.5 characters as a token. So this measures cost, and nothing of accuracy.
"""

import argparse
import json
import time
from collections.abc import Sequence

from benchmarks.sites import new_site
from extraction.llm.memory import Memory
from extraction.llm.modes import Mode
from extraction.llm.pipeline import ask_model
from extraction.llm.plan import make_plan
from extraction.llm.server import History, Server
from extraction.patterns.reader import read_case
from extraction.schema import Schema, built_in_schema, built_in_source, parse_schema
from extraction.servers.calls import Call
from extraction.values import Report
from tests.histories import many_notes
from tests.stand_in import StandIn

NOTES = 300
WORDS_PER_SENTENCE = 14
FOLLOW_UP = built_in_schema("follow_up")
OPEN = """
    import json, statistics, time
    from django.test import Client
    from extraction.schema import built_in_source
    from tests.histories import many_notes
    made = study(cases=0, schema_source=built_in_source("follow_up"))
    patient = many_notes({notes}, new={new}, copied={copied})
    history(made, "Long", patient.notes)
    history(made, "Short", patient.notes[:2])
    reviewer = member(made, "reviewer")
    cases = open_round(run(made), [reviewer]).seats.get().assignments.all()
    (client := Client(SERVER_NAME="localhost")).force_login(reviewer)
    times = {{}}
    for _ in range(15):
        for own in cases:
            for part in ["", "?notes=timeline", "?notes=field:ecog_status", "?notes=all"]:
                start = time.process_time()
                assert client.get(f"/review/cases/{{own.pk}}/{{part}}").status_code == 200
                took = 1000 * (time.process_time() - start)
                times.setdefault(f"{{own.case.run_case.case}} {{part}}", []).append(took)
    print(json.dumps({{name: statistics.median(own) for name, own in times.items()}}))
"""


def undated() -> Schema:
    """The same definitions, as fields that read every note."""
    source = built_in_source("follow_up").replace('rule = "latest"', 'rule = "last"')
    fields = [
        field.model_dump(mode="json", include={"key", "label", "definition"}) | {"type": "list"}
        for field in FOLLOW_UP.fields[1:]
    ]
    ecog = parse_schema(source).fields[0]
    return Schema.model_validate({"name": "n", "title": FOLLOW_UP.title, "fields": [ecog, *fields]})


def cost(
    ollama: StandIn, schema: Schema, notes: Sequence[Report], memory: Memory, mode: Mode
) -> tuple[int, int]:
    """Calls, and prompt tokens."""
    server, calls = Server(ollama.host), list[Call]()
    plan = make_plan(schema, server.describe(ollama.model), mode=mode)
    ask_model(plan, schema, notes, {}, server, History(record=calls.append), memory)
    return len(calls), sum(call.prompt_tokens for call in calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=300, help="in each note")
    sentences = parser.parse_args().words / WORDS_PER_SENTENCE
    new, copied = round(0.4 * sentences), round(0.6 * sentences)
    patient, memory = many_notes(NOTES + 1, new=new, copied=copied), Memory()
    notes, together = patient.notes[:NOTES], Mode.COMBINED_ONE_PROMPT
    with StandIn() as ollama:
        costs = {
            "every note, one to a call": cost(
                ollama, undated(), notes, Memory(), Mode.SEPARATE_ONE_PROMPT
            ),
            "every note, as many as fit": cost(ollama, undated(), notes, Memory(), together),
        }
        patient.teach(ollama)
        costs["dated fields"] = cost(ollama, FOLLOW_UP, notes, memory, together)
        known = Memory([(0, memory.new)])
        costs["one more note"] = cost(ollama, FOLLOW_UP, patient.notes, known, together)
    for name, (calls, tokens) in costs.items():
        print(f"{name}: {calls:,} calls, {tokens:,} prompt tokens")
    read_case(FOLLOW_UP, notes[:1])
    for count in (NOTES // 10, NOTES):
        start = time.process_time()
        read_case(FOLLOW_UP, notes[:count])
        print(f"patterns, {count} notes: {time.process_time() - start:.2f} processor seconds")
    with new_site("") as site:
        opened = json.loads(site.run(OPEN.format(notes=NOTES, new=new, copied=copied)))
    for name, milliseconds in opened.items():
        print(f"review screen, {name}: {milliseconds:.0f} ms of processor time")


if __name__ == "__main__":
    main()
