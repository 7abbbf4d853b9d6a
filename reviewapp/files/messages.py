"""Reports from HL7 v2 ORU messages, one or a batch: each order (OBR) with its results (OBX)."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import hl7

from reviewapp.errors import Refused
from reviewapp.files import encodings
from reviewapp.files.content import check_whole, tidy
from reviewapp.files.documents import Document, read_document
from reviewapp.files.fhir import COVER_NOTE_LENGTH
from reviewapp.files.report_codes import kind_of
from reviewapp.files.rows import Row, RowProblem
from reviewapp.files.sources import File

_START = re.compile(r"[\s\x0b]*(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{3,5}(?:\1|\s)")
_FRAMING = "\x0b\x1c\x1a\n"
_WHOLE_REPORT = ("", "11526-1", "11529-5")  # in LOINC; a synopsis or an addendum has another code
_NO_REPORT = {
    "X": "its order was cancelled; if it was imported before, withdraw it on the case's page",
    **dict.fromkeys("OISYZ", "its order has no results yet"),
}
_WITHDRAWN_RESULTS = ("D", "W", "X")
_CODED, _PROSE = ("CE", "CWE", "CNE", "CF"), ("TX", "FT", "ST", "")
_ATTACHED = {"pdf": ".pdf", "rtf": ".rtf", "html": ".html", "plain": ".txt", "text": ".txt"}
_ESCAPES = r"[FRSTEHN]|\.(?:br|fi|nf|ce|(?:sp|in|ti|sk) ?[+-]?\d*)|X(?:[0-9A-Fa-f]{2})+"


def is_hl7(file: File) -> bool:
    return file.suffix == ".hl7" or bool(_START.match(file.beginning))


def read_hl7(file: File, prefix: str = "") -> Iterator[Row]:
    for number, segments in enumerate(_messages(file), start=1):
        place = f"{prefix}message {number}"
        try:
            yield from _Message(hl7.parse("\r".join(segments)), file).rows(place)
        except RowProblem as problem:
            yield Row(place, {}, str(problem))
        except (hl7.HL7Exception, AssertionError, LookupError, ValueError):
            yield Row(place, {}, "it is not a valid HL7 v2 message")


def _messages(file: File) -> Iterator[list[str]]:
    """The library splits a batch only in memory, and only where lines end as the standard says."""
    if not (start := _START.match(file.beginning)):
        raise Refused(f"{file.name} does not begin as HL7 v2 does, with MSH, FHS or BHS.")
    segment = re.compile(rf"\s*([A-Z][A-Z0-9]{{2}})(?:{re.escape(start[1])}|(?<=[BF]TS)$)")
    message: list[str] = []
    size, in_batch = 0, None
    for line in filter(None, (line.strip(_FRAMING) for line in file.lines())):
        check_whole(size := size + len(line))
        name = found[1] if (found := segment.match(line)) else ""
        line = line.lstrip() if name else line
        if name in ("MSH", "BHS", "BTS", "FHS", "FTS") and message:
            yield message
            message, size = [], 0
        if name == "BHS":
            in_batch = 0
        elif name == "BTS":
            _check_count(file, line[4:].partition(start[1])[0], in_batch)
            in_batch = None
        elif name == "MSH":
            message, in_batch = [line], None if in_batch is None else in_batch + 1
        elif message and (name == "ADD" or (not name and _ends_in_text(message[-1], start[1]))):
            message[-1] += line[4:] if name else f"\n{line}"
        elif message and line.strip():
            message.append(line)
    if in_batch is not None:
        raise Refused(f"{file.name} seems to be cut off: its batch has no trailer (BTS).")
    yield from filter(None, [message])


def _ends_in_text(segment: str, separator: str) -> bool:
    """Then the next line may go on with it, from a sender that does not escape line ends."""
    return (segment[:3], segment.count(separator)) in [("OBX", 5), ("NTE", 3)]


def _check_count(file: File, stated: str, found: int | None) -> None:
    if found is not None and stated.isdecimal() and stated.lstrip("0") not in ("", str(found)):
        raise Refused(f"A batch in {file.name} should hold {stated} messages, and holds {found}.")


@dataclass
class _Order:
    request: Any  # its OBR segment
    results: list[Any] = field(default_factory=list)  # its OBX and NTE segments


class _Message:
    def __init__(self, message: Any, file: File) -> None:
        self._message, self._file = message, file
        mark = re.escape(message.esc)
        self._escape = re.compile(f"{mark}({_ESCAPES}){mark}")

    def rows(self, place: str) -> list[Row]:
        header = self._message[0]
        if (kind := self._part(header, 9)) != "ORU":
            raise RowProblem(f"it is of type {kind[:10]}, and only results (ORU) are read")
        if self._part(header, 14) or any(str(segment[0]) == "DSC" for segment in self._message):
            raise RowProblem("it is only a part of a message that was sent in pieces")
        if not all(re.fullmatch("[A-Z0-9]{3}", str(segment[0])) for segment in self._message):
            raise RowProblem("it has a line that belongs to no segment")
        reports: dict[tuple[str, str], list[_Order]] = {}
        for case_id, order in self._orders():
            reports.setdefault((case_id, self._report_id(order)), []).append(order)
        if not reports:
            raise RowProblem("it has no order (OBR)")
        return [self._row(place, *key, orders) for key, orders in reports.items()]

    def _orders(self) -> list[tuple[str, _Order]]:
        orders, case_id, order = [], "", None
        for segment in self._message:
            if (name := str(segment[0])) == "PID":
                case_id, order = self._case_id(segment), None
            elif name == "OBR":
                orders.append((case_id, order := _Order(segment)))
            elif name in ("OBX", "NTE") and order:
                order.results.append(segment)
        return orders

    def _case_id(self, patient: Any) -> str:
        """The medical record number, where there are several identifiers."""
        identifiers = self._repeats(patient, 3) + self._repeats(patient, 2)
        numbers = [parts for parts in identifiers if parts[4:5] in (["MR"], ["MRN"])]
        others = [parts for parts in identifiers if parts[4:5] != ["SS"]]
        return next((parts[0].strip() for parts in numbers + others if parts[0].strip()), "")

    def _report_id(self, order: _Order) -> str:
        """The same for a report and its correction, and another for what is added to it."""
        accession = self._part(order.request, 3) or self._part(order.request, 2)
        code = self._part(order.request, 4)
        names = [str(result(3)).lower() for result in order.results if str(result[0]) == "OBX"]
        if names and all("addend" in name or "35265-8" in name for name in names):
            code = f"addendum {self._issued(order)}"
        return accession if code in _WHOLE_REPORT or not accession else f"{accession} {code}"

    def _issued(self, order: _Order) -> str:
        return _time(self._part(order.request, 22) or self._part(self._message[0], 7))

    def _row(self, place: str, case_id: str, report_id: str, orders: list[_Order]) -> Row:
        order = next((own for own in orders if self._status(own) not in _NO_REPORT), orders[0])
        request, status = order.request, self._status(order)
        service = [self._part(request, 4, component) for component in range(1, 6)]
        day = _time(self._part(request, 7) or self._issued(order))[:8]
        # A final report outranks a preliminary one, whenever they were sent.
        edition = (status not in ("P", "A", "R"), self._issued(order), status == "C")
        cells = {
            "case_id": case_id,
            "report_id": report_id,
            "kind": kind_of(
                [service[0], service[3], self._part(request, 24)],
                [name for name in (service[1], service[4], service[0]) if name],
            ),
            "date": f"{day[:4]}-{day[4:6]}-{day[6:]}" * (len(day) == 8),
            "form": "ORU",
            "edition": f"{edition} {_time(self._part(self._message[0], 7))}",
        }
        if status in _NO_REPORT:
            is_cancelled = status == "X"  # only that takes the place of an earlier result
            return Row(place, cells if is_cancelled else cells | {"form": ""}, _NO_REPORT[status])
        try:
            parts = [self._document(own) for own in orders if self._status(own) not in _NO_REPORT]
        except RowProblem as problem:
            return Row(place, cells, str(problem))
        text = tidy("\n\n".join(part.text for part in parts))
        return Row(place, cells | {"text": text, "ocr": "y" * any(part.is_ocr for part in parts)})

    def _status(self, order: _Order) -> str:
        return self._part(order.request, 25)

    def _document(self, order: _Order) -> Document:
        """An attachment is the same report in another form, unless the text is a cover note."""
        results = [own for own in order.results if self._part(own, 11) not in _WITHDRAWN_RESULTS]
        attached = [own for own in results if self._type(own) in ("ED", "RP")]
        written = (own for own in results if self._type(own) not in ("ED", "RP"))
        text = "\n".join(self._section(*group) for group in groupby(written, self._label))
        if not attached or len(text) > COVER_NOTE_LENGTH:
            return Document(text)
        parts = [self._attachment(list(pieces)) for _, pieces in groupby(attached, self._label)]
        text = "\n\n".join([text, *(part.text for part in parts)])
        return Document(text, any(part.is_ocr for part in parts))

    def _type(self, result: Any) -> str:
        return self._part(result, 2) if str(result[0]) == "OBX" else ""

    def _label(self, result: Any) -> str:
        """Where a result's code has no name, the code stands for it, unless it is a number."""
        if str(result[0]) == "NTE":
            return "Comment"
        code = self._part(result, 3)
        return self._part(result, 3, 2) or self._part(result, 3, 5) or code * code[:1].isalpha()

    def _section(self, label: str, results: Iterator[Any]) -> str:
        values = list(map(self._value, results))
        if values[0].lstrip().startswith("{\\rtf"):
            values = [read_document(File.of("part.rtf", "".join(values).encode())).text]
        text = "\n".join(values)
        if not label or not text.strip():
            return text
        return f"{label.rstrip(':')}:" + ("\n" if "\n" in text else " ") + text

    def _value(self, result: Any) -> str:
        kind = self._type(result)
        values = self._repeats(result, 5 if str(result[0]) == "OBX" else 3)
        if kind in _CODED:
            return "; ".join(
                next(filter(None, [*parts[1:2], *parts[8:9], *parts[4:5]]), parts[0])
                for parts in values
            )
        # Senders forget to escape the ^ of 10^3. A structured number, as in <^1, has parts.
        text = "\n".join(("" if kind == "SN" else "^").join(parts) for parts in values)
        unit = self._part(result, 6) if text and str(result[0]) == "OBX" else ""
        return f"{text} {unit}" if unit else text

    def _attachment(self, pieces: list[Any]) -> Document:
        if any(self._type(piece) == "RP" for piece in pieces):
            raise RowProblem("its report is only a link")
        said = f"{self._part(pieces[0], 5, 3)} {self._part(pieces[0], 5, 2)}".lower()
        suffix = next((suffix for name, suffix in _ATTACHED.items() if name in said), "")
        # A long one is cut into several results, and each may be padded.
        written = "".join(self._part(piece, 5, 5) for piece in pieces)
        match self._part(pieces[0], 5, 4).lower():
            case "base64":
                data = b"".join(map(base64.b64decode, re.findall("[^=]+=*", written)))
            case "hex":
                data = bytes.fromhex(written)
            case _:
                data = written.encode()
        if not (suffix := ".pdf" if data.startswith(b"%PDF") else suffix):
            return Document("")  # such as a picture of the specimen
        return read_document(File.of(f"part{suffix}", data, self._file.named_encoding))

    def _part(self, segment: Any, number: int, component: int = 1) -> str:
        return "".join(self._repeats(segment, number)[0][component - 1 : component]).strip()

    def _repeats(self, segment: Any, number: int) -> list[list[str]]:
        """A field's repetitions, each as its components. Two quotes are HL7's null."""
        if number >= len(segment) or str(segment(number)) == '""':
            return [[""]]
        return [
            [self._unescaped(str(part)) for part in ([own] if isinstance(own, str) else own)]
            for own in segment(number)
        ]

    def _unescaped(self, text: str) -> str:
        """The library would drop all that follows a lone backslash, and log the text."""

        def meaning(escape: re.Match[str]) -> str:
            if escape[1].startswith("X"):
                return encodings.decode(bytes.fromhex(escape[1][1:]), self._legacy_encoding).text
            if escape[1].startswith((".sp", ".sk", ".in", ".ti")):
                return "\n" if escape[1].startswith(".sp") else " "
            meanings = {"H": "", "N": "", ".br": "\n", ".ce": "\n"}
            return str(self._message.unescape(escape[0], meanings))

        return self._escape.sub(meaning, text)

    @property
    def _legacy_encoding(self) -> str:
        return self._file.stated_encoding or encodings.WESTERN


def _time(written: str) -> str:
    return re.split(r"\D", written)[0]
