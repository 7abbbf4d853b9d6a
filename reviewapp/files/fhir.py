"""Reports from FHIR R4 DocumentReference and DiagnosticReport resources, loose or in Bundles."""

import base64
from collections.abc import Iterator
from email.message import Message

from reviewapp.files.documents import Document, read_document
from reviewapp.files.objects import JSON, JSON_LINES, Json, objects_of
from reviewapp.files.report_codes import kind_of
from reviewapp.files.rows import Row, RowProblem
from reviewapp.files.sources import File

SUPERSEDED = "its status is superseded"
_INVALID = (AttributeError, LookupError, TypeError, ValueError)
RESOURCES = ("DocumentReference", "DiagnosticReport")
COVER_NOTE_LENGTH = 300  # so short a form may only say "See attached"
_WITHDRAWN = {"entered-in-error", "superseded", "cancelled"}
# The most faithful first.
_SUFFIXES = {
    "text/plain": ".txt",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "text/rtf": ".rtf",
    "application/rtf": ".rtf",
    "application/pdf": ".pdf",
}


def is_fhir(file: File) -> bool:
    return file.suffix in JSON and "resourceType" in next(filter(None, objects_of(file)), {})


def read_fhir(file: File, prefix: str = "") -> Iterator[Row]:
    """Other resources, such as the Patients of a bulk export, are passed over."""
    unit = "line" if file.suffix in JSON_LINES else "resource"
    for number, resource in enumerate(objects_of(file), start=1):
        yield from _rows(resource, f"{prefix}{unit} {number}", {}, file.named_encoding)


def _rows(resource: Json, place: str, beside: dict[str, Json], encoding: str) -> Iterator[Row]:
    """`beside` has the other resources of its Bundle, by each way to refer to them."""
    cells: dict[str, str] = {}
    try:
        if resource.get("resourceType") == "Bundle":
            entries = resource.get("entry", [])
            beside = _by_reference(entries)
            for number, entry in enumerate(entries, start=1):
                yield from _rows(
                    entry.get("resource", {}), f"{place}, entry {number}", beside, encoding
                )
        elif resource.get("resourceType") in RESOURCES:
            cells = _about(resource, beside)
            text, is_ocr = _document(resource, beside, encoding)
            yield Row(place, cells | {"text": text, "ocr": "y" * is_ocr})
    except RowProblem as problem:
        yield Row(place, cells, str(problem))
    except _INVALID:
        yield Row(place, cells, "it is not a valid FHIR R4 resource")


def _by_reference(entries: list[Json]) -> dict[str, Json]:
    return {
        reference: resource
        for entry in entries
        if (resource := entry.get("resource"))
        for reference in (entry.get("fullUrl"), f"{resource['resourceType']}/{resource.get('id')}")
        if reference
    }


def _about(resource: Json, beside: dict[str, Json]) -> dict[str, str]:
    subject = resource.get("subject", {})
    reference = subject.get("reference", "").partition("/_history")[0]
    patient = reference.rpartition("/")[2].removeprefix("urn:uuid:")
    if "?identifier=" in reference:
        patient = reference.rpartition("=")[2].rpartition("|")[2]
    elif known := beside.get(reference):  # an address that may last only as long as the Bundle
        patient = known.get("id") or known["identifier"][0]["value"]
    elif patient.startswith("#"):  # a name within this resource, which the next can use again
        (own,) = (each for each in resource["contained"] if each["id"] == patient[1:])
        patient = own["identifier"][0]["value"]
    times = [
        resource.get("context", {}).get("period", {}).get("start"),
        resource.get("effectiveDateTime"),
        resource.get("effectivePeriod", {}).get("start"),
        resource.get("date"),
        resource.get("issued"),
    ]
    return {
        "case_id": (patient or subject.get("identifier", {}).get("value", "")).strip(),
        "kind": _kind(
            [resource.get("type") or resource.get("code", {}), *resource.get("category", [])]
        ),
        "date": next((each[:10] for each in times if each and len(each) >= 10), ""),
        "report_id": resource.get("id", "").strip(),
        "form": resource["resourceType"],
        "edition": resource.get("meta", {}).get("lastUpdated") or resource.get("issued", ""),
    }


def _kind(concepts: list[Json]) -> str:
    codings = [coding for each in concepts for coding in each.get("coding", [])]
    names = [each.get("text") for each in concepts] + [each.get("display") for each in codings]
    codes = [coding.get("code", "") for coding in codings]
    return kind_of(codes, [name for name in names if name])


def _document(resource: Json, beside: dict[str, Json], encoding: str) -> Document:
    for status in _WITHDRAWN & {resource.get("status"), resource.get("docStatus")}:
        raise RowProblem(f"its status is {status}")
    attachments = [each["attachment"] for each in resource.get("content", [])]
    attachments += resource.get("presentedForm", [])
    contained = {f"#{own['id']}": own for own in resource.get("contained", [])}
    # A link can lead to a Binary that came with it.
    attachments = [
        (contained.get(link := attachment.get("url", "")) or beside.get(link, {})) | attachment
        for attachment in attachments
    ]
    # Attachments of different types are one report in several forms; of one type, its parts.
    forms = []
    for media_type, suffix in _SUFFIXES.items():
        own = [each for each in attachments if _header(each).get_content_type() == media_type]
        if own and all("data" in each for each in own):
            parts = [
                read_document(File.of(f"part{suffix}", _bytes(each), encoding)) for each in own
            ]
            text = "\n\n".join(each.text for each in parts)
            forms.append(Document(text, any(each.is_ocr for each in parts)))
            if len(text) > COVER_NOTE_LENGTH:
                break
    if forms:
        return max(forms, key=lambda each: len(each.text))
    if attachments:
        raise RowProblem("its attachment is only a link, or of a type that is not read")
    narrative = resource.get("text", {}).get("div", "")
    text, _ = read_document(File.of("narrative.html", narrative.encode()))
    conclusion, _ = read_document(File.of("a.txt", resource.get("conclusion", "").encode()))
    return Document(text if conclusion in text else f"{text}\n{conclusion}".strip())


def _header(attachment: Json) -> Message:
    header = Message()
    header["Content-Type"] = attachment.get("contentType", "application/octet-stream")
    return header


def _bytes(attachment: Json) -> bytes:
    data, header = base64.b64decode(attachment["data"]), _header(attachment)
    charset = header.get_content_maintype() == "text" and header.get_content_charset()
    return data.decode(charset).encode() if charset else data
