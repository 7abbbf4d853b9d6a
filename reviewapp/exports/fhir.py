"""FHIR R4 resources, under the profiles of mCODE 4 for the fields that name one."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from extraction.fields import Field, Mcode
from extraction.values import Bound, Choice, Choices, Content, PartialDate, Quantity, Stage, State
from extraction.values.stages import usual_method
from reviewapp.datasets.held import Origin
from reviewapp.datasets.snapshots import Entry, Record
from reviewapp.exports.contents import Contents
from reviewapp.exports.outcomes import OutcomeColumn
from reviewapp.exports.staging import stated_editions

Json = dict[str, Any]
PROFILES = "http://hl7.org/fhir/us/mcode/StructureDefinition/mcode-"
LOINC, SNOMED, UCUM = "http://loinc.org", "http://snomed.info/sct", "http://unitsofmeasure.org"
TERMS = "http://terminology.hl7.org/CodeSystem/"
AJCC = "http://cancerstaging.org"
KEPT_VALUES = 5000

_CATEGORIES = {"T": "primary-tumor", "N": "regional-nodes", "M": "distant-metastases"}
_STAGING = {
    "c": {"T": "21905-5", "N": "21906-3", "M": "21907-1"},
    "p": {"T": "21899-0", "N": "21900-6", "M": "21901-4"},
}
_STAGING_CATEGORIES = {"c": "exam", "p": "laboratory"}
_EDITIONS = {6: "444256004", 7: "443830009", 8: "897275008", 9: "1269566009"}
_PERFORMANCE = {Mcode.ECOG: "89247-1", Mcode.KARNOFSKY: "89243-0"}
_ABSENT = {State.NOT_INFERRED: "unknown", State.UNREADABLE: "as-text", State.FAILED: "error"}
_GENDERS = ("male", "female", "other")


def resources(contents: Contents) -> Iterator[Json]:
    """Each case's Patient, its cancer's Condition if the schema has one, and its Observations."""
    roles = {each.mcode: each.key for each in contents.fields if each.mcode}
    editions = stated_editions(contents.study) if any(map(usual_method, contents.fields)) else {}
    fields = {field.key: field for field in contents.fields}

    @lru_cache(maxsize=KEPT_VALUES)  # most cases share theirs with many others
    def observations(key: str, entry: Entry, edition: int | None) -> list[Json]:
        return list(_observations(fields[key], entry, edition))

    for record in contents.records():
        found = {
            role: entry.content.text
            for role, key in roles.items()
            if (entry := record.entries.get(key)) and entry.content.state is State.FOUND
        }
        own = f"s{contents.study.pk}-c{record.case}"
        subject = {"reference": f"Patient/{own}"}
        yield _patient(own, contents, record, found.get(Mcode.SEX, ""), is_mcode=bool(roles))
        if site := found.get(Mcode.PRIMARY_SITE):
            yield _condition(own, site)
        for field in contents.fields:
            if entry := record.entries.get(field.key):
                for one in observations(field.key, entry, editions.get(record.case)):
                    yield one | {"id": f"{own}-{one['id']}", "subject": subject}
        for at, column in enumerate(contents.outcomes):
            if record.case in column.cells:
                yield _outcome(own, at, column, record.case)


def _patient(own: str, contents: Contents, record: Record, sex: str, *, is_mcode: bool) -> Json:
    absent = {"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason"}
    return {
        "resourceType": "Patient",
        "id": own,
        **(_profile("cancer-patient") if is_mcode else {}),
        "extension": [{"url": "urn:chartquorum:sources", "valueString": " ".join(contents.notes)}],
        "identifier": [
            {"system": f"urn:chartquorum:study:{contents.study.pk}", "value": record.case_id}
        ],
        "name": [{"extension": [absent | {"valueCode": "unknown"}]}],
        "gender": sex if sex in _GENDERS else "unknown",
    }


def _condition(own: str, site: str) -> Json:
    return {
        "resourceType": "Condition",
        "id": own,
        **_profile("primary-cancer-condition"),
        "category": [_coded(f"{TERMS}condition-category", "problem-list-item")],
        "code": _coded(SNOMED, "363346000") | {"text": "Malignant neoplastic disease"},
        "bodySite": [{"text": site.replace("_", " ")}],
        "subject": {"reference": f"Patient/{own}"},
    }


def _observations(field: Field, entry: Entry, edition: int | None) -> Iterator[Json]:
    """Of any case: each lacks its subject, and the start of its id."""
    content, is_final = entry.content, entry.origin in (Origin.EDITED, Origin.REVIEWED)
    if content.state is not State.FOUND:
        reason = _coded(f"{TERMS}data-absent-reason", _ABSENT[content.state])
        written = {"text": content.answer} if content.answer else {}
        bodies = [{"dataAbsentReason": reason | written}]
    else:
        bodies = list(_profiled(field, content, edition)) or list(_plain(content))
    for at, body in enumerate(bodies):
        key = {"system": "urn:chartquorum:field", "code": field.key}
        yield {
            "resourceType": "Observation",
            # An id has no underscores, and at most 64 characters.
            "id": f"{hashlib.sha256(field.key.encode()).hexdigest()[:12]}-{at}",
            "status": "final" if is_final else "preliminary",
            "subject": None,
            **body,
            "code": {"coding": [*body.get("code", {}).get("coding", []), key], "text": field.label},
        }


def _profiled(field: Field, content: Content, edition: int | None) -> Iterator[Json]:
    """Nothing, unless the field's type is one that its profile can hold."""
    role = field.mcode
    if usual_method(field) and isinstance(content, Stage):
        for part in content.parts:
            method = part.method or usual_method(field)
            stage = str(replace(part, method=method))
            yield _profile(f"tnm-{_CATEGORIES[part.letter]}-category") | {
                "category": [_coded(f"{TERMS}observation-category", _STAGING_CATEGORIES[method])],
                "method": _staging_method(edition),
                "code": _coded(LOINC, _STAGING[method][part.letter]),
                "valueCodeableConcept": _coded(AJCC, stage) | {"text": stage},
            }
    elif role in _PERFORMANCE and isinstance(content, Quantity) and _is_score(content):
        yield _profile(f"{role}-performance-status") | {
            "category": [_coded(f"{TERMS}observation-category", "survey")],
            "code": _coded(LOINC, _PERFORMANCE[role]),
            "valueInteger": content.plain,
        }
    elif role is Mcode.TUMOR_SIZE and isinstance(content, Quantity) and field.unit in ("mm", "cm"):
        size = _quantity(content) | {"system": UCUM, "code": field.unit}
        yield _profile("tumor-size") | {
            "code": _coded(LOINC, "21889-1"),
            "focus": [{"display": "The primary tumour"}],
            "component": [{"code": _coded(LOINC, "33728-7"), "valueQuantity": size}],
        }
    elif role is Mcode.TUMOR_MARKER and isinstance(content, Choice):
        yield _profile("tumor-marker-test") | {
            "category": [_coded(f"{TERMS}observation-category", "laboratory")],
            "valueCodeableConcept": {"text": content.option},
        }


def _staging_method(edition: int | None) -> Json:
    """mCODE requires one, and a stage does not say which manual it follows."""
    if edition in _EDITIONS:
        return _coded(SNOMED, _EDITIONS[edition]) | {"text": f"AJCC, edition {edition}"}
    return _coded(f"{TERMS}data-absent-reason", "unknown") | {"text": "TNM, edition not known"}


def _outcome(own: str, at: int, column: OutcomeColumn, case: int) -> Json:
    cell = column.cells[case]
    return {
        "resourceType": "Observation",
        "id": f"{own}-outcome-{at}",
        "status": "final",
        "subject": {"reference": f"Patient/{own}"},
        "code": _coded("urn:chartquorum:outcome", column.name) | {"text": column.name},
        **({"valueString": cell} if isinstance(cell, str) else {"valueQuantity": {"value": cell}}),
    }


def _plain(content: Content) -> Iterator[Json]:
    match content:
        case Choice(option):
            yield {"valueCodeableConcept": {"text": option}}
        case Choices(options):
            yield from ({"valueCodeableConcept": {"text": option}} for option in options)
        case Quantity():
            yield {"valueQuantity": _quantity(content)}
        case PartialDate():
            yield {"valueDateTime": content.answer}
        case _:
            yield {"valueString": content.answer}


def _is_score(quantity: Quantity) -> bool:
    return quantity.bound is Bound.EXACT and isinstance(quantity.plain, int)


def _quantity(quantity: Quantity) -> Json:
    optional = {"comparator": quantity.bound, "unit": quantity.unit}
    return {"value": quantity.plain} | {key: given for key, given in optional.items() if given}


def _profile(name: str) -> Json:
    return {"meta": {"profile": [PROFILES + name]}}


def _coded(system: str, code: str) -> Json:
    return {"coding": [{"system": system, "code": code}]}
