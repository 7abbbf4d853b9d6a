"""The text in the picture of a page, whichever way up it was scanned."""

import csv
import io
import os
import shutil
import subprocess
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.conf import settings

from reviewapp.files.rows import RowProblem

OCR_SECONDS = 300
# Of Tesseract's confidence, from 0 to 100.
SURE, LEGIBLE = 75, 45
FEWEST_WORDS = 10  # less than this is a stamp or a speck, however badly it was read


class _Reading(NamedTuple):
    is_across: bool  # Tesseract reads lines that run down the page, but not in their order
    confidence: float
    text: str


def recognise(picture: Any) -> str | None:
    """None if it is legible no way up."""
    readings = []
    for degrees in (0, 180, 90, 270):
        readings.append(reading := _read(picture.rotate(degrees, expand=True)))
        if reading.is_across and reading.confidence >= SURE:
            break
    best = max(readings, key=lambda reading: reading.confidence - 10 * (not reading.is_across))
    return (
        None if best.confidence < LEGIBLE and len(best.text.split()) >= FEWEST_WORDS else best.text
    )


def _read(picture: Any) -> _Reading:
    table = csv.DictReader(io.StringIO(_tesseract(picture)), delimiter="\t", quoting=csv.QUOTE_NONE)
    words = [word for word in table if (word["text"] or "").strip()]
    if not words:
        return _Reading(True, 0, "")
    paragraphs = (
        "\n".join(
            " ".join(word["text"] for word in line)
            for _, line in groupby(paragraph, itemgetter("line_num"))
        )
        for _, paragraph in groupby(words, itemgetter("block_num", "par_num"))
    )
    return _Reading(
        sum(int(word["width"]) - int(word["height"]) for word in words) > 0,
        sum(float(word["conf"]) for word in words) / len(words),
        "\n\n".join(paragraphs),
    )


def _tesseract(picture: Any) -> str:
    if not (tesseract := shutil.which("tesseract")):
        raise RowProblem("it has a scanned page, which needs Tesseract on the server")
    picture.save(image := io.BytesIO(), "PPM")
    languages = settings.OCR_LANGUAGES
    try:
        done = subprocess.run(
            [tesseract, "stdin", "stdout", "-l", languages, "-c", "tessedit_create_tsv=1"],
            input=image.getvalue(),
            capture_output=True,
            check=True,
            timeout=OCR_SECONDS,
            env={"OMP_THREAD_LIMIT": "1", **os.environ},  # its threads spin on a busy server
        )
    except subprocess.SubprocessError:
        raise RowProblem(f"Tesseract could not read it as {languages}") from None
    return done.stdout.decode()
