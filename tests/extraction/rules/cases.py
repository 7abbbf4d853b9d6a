from dataclasses import replace

from extraction import values
from extraction.parsing import parse_value
from extraction.rules.apply import apply_rules
from extraction.schema import built_in_schema
from extraction.values import NOT_INFERRED, State, Value

SCHEMA = built_in_schema()
FAILED = Value(values.FAILED, detail="timed out")


def value(key, written, **changes):
    return replace(parse_value(SCHEMA.by_key[key], written), **changes)


class Ruled:
    """A case after the rules. Each value is given as written, or as a Value."""

    def __init__(self, imported=False, as_published=False, **given):
        self.values = {
            key: value(key, each) if isinstance(each, str) else each for key, each in given.items()
        }
        outcome = apply_rules(SCHEMA, self.values, imported=imported, as_published=as_published)
        self.corrections, self.flags = outcome.corrections, outcome.flags

    def __getitem__(self, key):
        final = self.corrections[key].value if key in self.corrections else self.values[key]
        if final.state is State.NOT_INFERRED:
            return NOT_INFERRED
        return final.text if final.found else final.state

    def flagged(self, key):
        return " ".join(flag.message for flag in self.flags.get(key, ()))
