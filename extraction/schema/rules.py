"""The `[rules]` part of a schema. Each rule is optional and names the fields that it reads."""

from collections.abc import Mapping

from pydantic import PositiveFloat

from extraction.fields import Field, FieldType, Frozen, Key, Words
from extraction.schema.charlson import CharlsonRule
from extraction.schema.needs import Need, Rule, Terms

# For the rules whose key does not read as a name.
_LABELS = {"hpv": "HPV", "pack_years": "Pack-years"}


def rule_label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").capitalize())


class PackYearsRule(Rule):
    pack_years: Key
    smoking: Key | None = None
    never: Words = "never"
    flag_above: PositiveFloat = 200

    def needs(self) -> list[Need]:
        return [
            Need(self.pack_years, FieldType.NUMBER),
            Need(self.smoking, FieldType.CHOICE, (self.never,)),
        ]

    def corrects(self) -> set[str]:
        return {self.pack_years}


class HpvRule(Rule):
    hpv: Key
    p16: Key
    site: Key
    surrogate_sites: Terms
    direct_tests: Terms = ()

    def needs(self) -> list[Need]:
        return [
            Need(self.hpv, FieldType.CHOICE, ("positive", "negative")),
            Need(self.p16, FieldType.CHOICE, ("positive", "negative")),
            Need(self.site, FieldType.CHOICE, self.surrogate_sites),
        ]

    def corrects(self) -> set[str]:
        return {self.hpv}


class PerformanceRule(Rule):
    ecog: Key
    karnofsky: Key

    def needs(self) -> list[Need]:
        return [Need(self.ecog, FieldType.NUMBER), Need(self.karnofsky, FieldType.NUMBER)]


class NodesRule(Rule):
    count: Key
    status: Key | None = None
    pathological_stage: Key | None = None
    extension: Key | None = None
    imaging: Terms = ()
    pathology: Terms = ()

    def needs(self) -> list[Need]:
        return [
            Need(self.count, FieldType.NUMBER),
            Need(self.status, FieldType.CHOICE, ("present", "absent")),
            Need(self.pathological_stage, FieldType.TNM),
            Need(self.extension, FieldType.CHOICE, ("present",)),
        ]

    def corrects(self) -> set[str]:
        return {self.count}


class StageRule(Rule):
    stages: tuple[Key, ...]
    size: Key
    site: Key
    sites: Terms
    # The largest size of each T category, in the size field's unit.
    largest: dict[Words, PositiveFloat]

    def needs(self) -> list[Need]:
        return [
            *(Need(stage, FieldType.TNM) for stage in self.stages),
            Need(self.size, FieldType.NUMBER),
            Need(self.site, FieldType.CHOICE, self.sites),
        ]

    def corrects(self) -> set[str]:
        return set()


class DominantRule(Rule):
    tag: Key
    among: Key

    def needs(self) -> list[Need]:
        return [Need(self.tag, FieldType.CHOICE), Need(self.among, FieldType.MULTIPLE_CHOICE)]

    def corrects(self) -> set[str]:
        return {self.among}


class SecondPrimaryRule(Rule):
    phrases: Terms


class RuleSpec(Frozen):
    charlson: CharlsonRule | None = None
    pack_years: PackYearsRule | None = None
    hpv: HpvRule | None = None
    performance: PerformanceRule | None = None
    nodes: NodesRule | None = None
    stage: StageRule | None = None
    second_primary: SecondPrimaryRule | None = None
    dominant: DominantRule | None = None

    @property
    def published_difference(self) -> str:
        """What these rules do otherwise "as published". Empty if nothing."""
        return "HPV copies p16 at every site" if self.hpv else ""

    def check_against(self, fields: Mapping[str, Field]) -> None:
        """Raise ValueError, naming the field, where a rule does not fit the schema."""
        for name, rule in self:
            for key, kind, options in rule.needs() if rule else ():
                if key is None:
                    continue
                reads = f"rule '{name}' reads field '{key}'"
                if key not in fields:
                    raise ValueError(f"{reads}, which is not in the schema")
                if fields[key].type is not kind:
                    raise ValueError(f"{reads}, which must be of type {kind}")
                for option in options:
                    if not fields[key].option_called(option):
                        raise ValueError(f"{reads}, which has no option '{option}'")
