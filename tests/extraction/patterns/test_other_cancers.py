"""The library's patterns were fitted to these passages, so they guard against new mistakes and do
not measure accuracy."""

import csv
from pathlib import Path

import pytest

from extraction.patterns.reader import read_case
from extraction.schema import built_in_schema
from extraction.values import Report

with Path(__file__).with_name("cancers.model-labelled.csv").open(encoding="utf-8") as file:
    PASSAGES = [tuple(row.values()) for row in csv.DictReader(file)]


@pytest.mark.parametrize(("name", "text", "expected"), PASSAGES)
def test_a_passage_is_read_as_a_pathologist_means_it(name, text, expected):
    values = read_case(built_in_schema(name), [Report("pathology", text.replace("|", "\n"))])
    wanted = dict(pair.split("=") for pair in expected.split())
    assert {key: values[key].text for key in wanted} == wanted
