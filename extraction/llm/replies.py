"""The shape of a reply: one pydantic model both constrains the server and validates its answer.

Output tokens are the main cost, so an answer is a list, with no key names to repeat. Nothing here
may put `pattern` or `maxLength` in the JSON schema: Ollama mishandles both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, Union

import pydantic

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.schema.merging import MergeRule
from extraction.values import LIST_SEPARATOR, Basis

MOST_CITED = 3
# Bounds a model that has fallen into a loop; far above any real list.
_MOST_ITEMS = 40


class SentenceNumber(pydantic.RootModel[int]):
    pass


# The server demands a citation. A reply that has none is still read, and its value flagged.
_Cited = Annotated[
    list[SentenceNumber], pydantic.Field(max_length=MOST_CITED, json_schema_extra={"minItems": 1})
]


@dataclass(frozen=True, slots=True)
class Answer:
    """What the model said of one field, not yet parsed or checked."""

    written: str
    sentences: tuple[int, ...] = ()
    basis: Basis = Basis.STATED
    detail: str = ""
    specimens: tuple[tuple[str, str], ...] = ()


class ReplyForm:
    """The reply that is expected for some fields of a schema."""

    def __init__(self, schema: Schema, keys: Sequence[str]) -> None:
        fields = [schema.by_key[key] for key in keys]
        self._fields = tuple(
            (field, schema.merging.rule(field) is MergeRule.SUM) for field in fields
        )
        self._model, self._json_schema = _model(self._fields, schema.silence)

    def json_schema(self, sentences: int) -> dict[str, Any]:
        """The server enforces the range, so the model can cite only a sentence that exists."""
        number = {"type": "integer", "minimum": 1, "maximum": sentences}
        return self._json_schema | {"$defs": {SentenceNumber.__name__: number}}

    def read(self, reply: str) -> dict[str, Answer]:
        """Raises pydantic's ValidationError if the reply is not of this form."""
        answers = self._model.model_validate_json(reply).model_dump(by_alias=True)
        return {
            field.key: _answer(field, summed, *answers[field.key]) for field, summed in self._fields
        }


@lru_cache(maxsize=64)
def _model(
    fields: tuple[tuple[Field, bool], ...], silence: str
) -> tuple[type[pydantic.BaseModel], dict[str, Any]]:
    # By alias, since a key such as "copy" or "json" would shadow a method of the model.
    definitions: dict[str, Any] = {
        f"field_{field.key}": (
            _shapes(field, summed, silence),
            pydantic.Field(alias=field.key, title=field.type.value),
        )
        for field, summed in fields
    }
    model = pydantic.create_model("Reply", __config__={"extra": "forbid"}, **definitions)
    return model, model.model_json_schema()


def _shapes(field: Field, summed: bool, silence: str) -> Any:
    answer = _answer_type(field)
    items = [answer, _Cited]
    if _has_basis(field, summed):
        items.append(Literal["stated", "inferred"])
    shapes = [[*items, _list_of(_tuple_of(str, answer))]] if summed else [items, [*items, str]]
    # Abstaining is a list too, so that the model chooses at the answer, not at a bracket.
    shapes.append([Literal[silence]])
    return Union[tuple(_tuple_of(*shape) for shape in shapes)]  # noqa: UP007


def _answer_type(field: Field) -> Any:
    match field.type:
        case FieldType.CHOICE:
            return Literal[field.option_values]
        case FieldType.MULTIPLE_CHOICE:
            return _list_of(Literal[field.option_values])
        case FieldType.LIST:
            return _list_of(str)
        case FieldType.NUMBER if not field.unit:
            # No limits: the server would bend a number to fit them, where parsing shows it up.
            return int if field.integer else float
        case _:
            return str


def _list_of(item: Any) -> Any:
    return Annotated[list[item], pydantic.Field(max_length=_MOST_ITEMS)]


def _tuple_of(*items: Any) -> Any:
    return tuple[items]  # type: ignore[valid-type]


def _has_basis(field: Field, summed: bool) -> bool:
    return summed or field.prompt == "P2"


def _answer(
    field: Field, summed: bool, answer: Any, cited: Sequence[int] = (), *rest: Any
) -> Answer:
    items = iter(rest)
    basis = next(items, Basis.STATED) if _has_basis(field, summed) else Basis.STATED
    last: Any = next(items, [])
    return Answer(
        written=_words(answer),
        sentences=tuple(cited),
        basis=Basis(basis),
        detail="" if summed else _words(last),
        specimens=tuple((_words(name), _words(count)) for name, count in last) if summed else (),
    )


def _words(answer: Any) -> str:
    if isinstance(answer, list):
        return LIST_SEPARATOR.join(filter(None, map(_words, answer)))
    # JSON can spell a NUL, which PostgreSQL cannot store.
    return " ".join(str(answer).replace("\0", " ").split())
