"""The shape of a reply: one pydantic model both constrains the server and validates its answer.

Output tokens are the main cost, so an answer is a list, with no key names to repeat. Nothing here
may put `pattern` or `maxLength` in the JSON schema: Ollama mishandles both.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, Union

import pydantic
import pydantic_core
from pydantic.json_schema import SkipJsonSchema

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.schema.merging import MergeRule
from extraction.schema.variants import ReplyStyle
from extraction.values import LIST_SEPARATOR, NOT_INFERRED, Basis

MOST_CITED = 3
# Bounds a model that has fallen into a loop; far above any real list.
_MOST_ITEMS = 40
_LONGEST_DETAIL = 200  # characters; it is asked to be a few words
_BASES = ("stated", "inferred")


class SentenceNumber(pydantic.RootModel[int]):
    pass


# The server demands a citation. A reply that has none is still read, and its value flagged.
_Cited = Annotated[
    list[SentenceNumber], pydantic.Field(max_length=MOST_CITED, json_schema_extra={"minItems": 1})
]


@dataclass(frozen=True, slots=True)
class Answer:
    """What the model said of one field, not yet parsed or checked."""

    written: str = NOT_INFERRED
    sentences: tuple[int, ...] = ()
    basis: Basis = Basis.STATED
    detail: str = ""
    specimens: tuple[tuple[str, str], ...] = ()
    is_left_out: bool = False
    # Asked again with no room for a detail, after one had run on.
    is_bare: bool = False
    # In the note's own words: when it is about, or a record's start and end.
    dates: tuple[str, ...] = ()


class _Slot(NamedTuple):
    """A field's place in a reply."""

    field: Field
    name: str
    is_summed: bool
    cites_one: bool
    has_detail: bool


class ReplyForm:
    """The reply that is expected for some fields of a schema. Some of them may be `optional`."""

    def __init__(
        self,
        schema: Schema,
        keys: Sequence[str],
        style: ReplyStyle,
        optional: Collection[str] = (),
        *,
        details: bool = True,
    ) -> None:
        self.has_details = details
        fields = [schema.by_key[key] for key in keys]
        self._slots = tuple(
            _Slot(
                field,
                reply_key(schema, field, style),
                schema.merging.rule(field) is MergeRule.SUM,
                cites_one(schema, field),
                details,
            )
            for field in fields
        )
        self._model, self._json_schema = _model(self._slots, style, schema.silence)
        self.required = [slot.name for slot in self._slots if slot.field.key not in optional]
        self.optional = [slot.name for slot in self._slots if slot.field.key in optional]

    def json_schema(self, sentences: int) -> dict[str, Any]:
        """The server enforces the range, so the model can cite only a sentence that exists."""
        number = {"type": "integer", "minimum": 1, "maximum": sentences}
        shapes = self._json_schema["properties"]
        return self._json_schema | {
            "$defs": {SentenceNumber.__name__: number},
            # A server holds the model to this order, and the prompt asks for the others last.
            "properties": {name: shapes[name] for name in (*self.required, *self.optional)},
            "required": self.required,
        }

    def read(self, reply: str) -> dict[str, Answer]:
        """By field key. Raises ValueError if the reply is not of this form."""
        given = self._model.model_validate_json(reply).model_dump(by_alias=True, exclude_unset=True)
        if missing := [name for name in self.required if name not in given]:
            raise ValueError(f"The reply lacks {', '.join(missing)}.")
        return {
            slot.field.key: (
                _answer(slot, *given[slot.name]) if slot.name in given else Answer(is_left_out=True)
            )
            for slot in self._slots
        }


class NotesForm:
    """The reply for dated fields: for each, a list of all that several notes tell of it."""

    def __init__(self, schema: Schema, keys: Sequence[str]) -> None:
        self._model, self._json_schema = _notes_model(tuple(schema.by_key[key] for key in keys))

    def json_schema(self, sentences: int) -> dict[str, Any]:
        number = {"type": "integer", "minimum": 1, "maximum": sentences}
        return self._json_schema | {"$defs": {SentenceNumber.__name__: number}}

    def read(self, reply: str) -> dict[str, list[Answer]]:
        """By field key. Raises ValueError if the reply is not of this form."""
        given = self._model.model_validate_json(reply).model_dump(by_alias=True)
        return {
            key: [
                Answer(_words(answer), (cited,), dates=tuple(map(_words, dates)))
                for answer, cited, *dates in told
            ]
            for key, told in given.items()
        }


@lru_cache(maxsize=64)
def _notes_model(fields: tuple[Field, ...]) -> tuple[type[pydantic.BaseModel], dict[str, Any]]:
    def shapes(field: Field) -> Any:
        told = [_answer_type(field), SentenceNumber]
        if field.type is FieldType.RECORDS:
            return _tuple_of(*told, str, str) if field.lasting else _tuple_of(*told, str)
        return _tuple_of(*told) | _tuple_of(*told, str)

    # No limit on their number, which would drop the last notes' answers without a sign.
    definitions: dict[str, Any] = {
        f"field_{field.key}": (
            list[shapes(field)],  # type: ignore[misc]
            pydantic.Field(alias=field.key, title=field.type.value),
        )
        for field in fields
    }
    model = pydantic.create_model("Notes", __config__={"extra": "forbid"}, **definitions)
    return model, model.model_json_schema()


def ends_in_a_detail(unfinished: str) -> bool:
    """Whether that is where a reply was cut off, as when a model copies out the report there."""
    try:
        given = pydantic_core.from_json(unfinished, allow_partial="trailing-strings")
    except ValueError:
        return False
    match list(given.values())[-1:] if isinstance(given, dict) else []:
        case [[_, _, *_, str() as last]]:
            return len(last) > _LONGEST_DETAIL
    return False


def reply_key(schema: Schema, field: Field, style: ReplyStyle) -> str:
    """Its short name, unless that could mean another field too."""
    if style is ReplyStyle.FULL or not field.short:
        return field.key
    bearers = sum(field.short in (other.short, other.key) for other in schema.fields)
    return field.short if bearers == 1 else field.key


def cites_one(schema: Schema, field: Field) -> bool:
    """A stated choice is in one sentence, unless it can take several side by side to settle it."""
    return field.type is FieldType.CHOICE and not schema.merging.of(field).reread


@lru_cache(maxsize=64)
def _model(
    slots: tuple[_Slot, ...], style: ReplyStyle, silence: str
) -> tuple[type[pydantic.BaseModel], dict[str, Any]]:
    # By alias, since a key such as "copy" or "json" would shadow a method of the model.
    definitions: dict[str, Any] = {
        f"field_{slot.name}": (
            _shapes(slot, style, silence),
            # Which may be left out differs from case to case, so `read` checks that.
            pydantic.Field(
                default_factory=tuple,
                alias=slot.name,
                title=slot.field.type.value,
                description=None if slot.name == slot.field.key else slot.field.key,
            ),
        )
        for slot in slots
    }
    model = pydantic.create_model("Reply", __config__={"extra": "forbid"}, **definitions)
    return model, model.model_json_schema()


def _shapes(slot: _Slot, style: ReplyStyle, silence: str) -> Any:
    answer = _answer_type(slot.field)
    items = [answer, SentenceNumber | _Cited if style is ReplyStyle.SHORT else _Cited]
    stated, detail = items, [str] if slot.has_detail else []
    if style is ReplyStyle.SHORT and slot.cites_one:
        stated = [answer, SentenceNumber | SkipJsonSchema[_Cited]]  # a list is still read
    if slot.is_summed:
        shapes = [[*items, Literal[_BASES], _list_of(_tuple_of(str, answer))]]
    elif slot.field.prompt == "P1":
        shapes = [stated, [*stated, *detail]]
    elif style is ReplyStyle.SHORT:
        shapes = [stated, [*stated, *detail], [*items, Literal[_BASES], *detail]]
    else:
        shapes = [[*items, Literal[_BASES]], [*items, Literal[_BASES], *detail]]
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


def _answer(slot: _Slot, answer: Any, cited: int | Sequence[int] = (), *rest: Any) -> Answer:
    has_basis = (slot.is_summed or slot.field.prompt == "P2") and rest and rest[0] in _BASES
    basis, *others = rest if has_basis else (Basis.STATED, *rest)
    last: Any = others[0] if others else []
    return Answer(
        written=_words(answer),
        sentences=(cited,) if isinstance(cited, int) else tuple(cited),
        basis=Basis(basis),
        detail="" if slot.is_summed else _words(last),
        specimens=tuple((_words(name), _words(n)) for name, n in last) if slot.is_summed else (),
        is_bare=not (slot.has_detail or slot.is_summed),
    )


def _words(answer: Any) -> str:
    if isinstance(answer, list):
        return LIST_SEPARATOR.join(filter(None, map(_words, answer)))
    # JSON can spell a NUL, which PostgreSQL cannot store.
    return " ".join(str(answer).replace("\0", " ").split())
