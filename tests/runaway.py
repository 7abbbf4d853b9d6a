"""A schema with a pattern that would take years over an ordinary sentence."""

RUNAWAY_PATTERN = r"(?:\w+ ?)+ invasion (?P<value>present|absent)"
RUNAWAY_TEXT = "Size 12 mm. The tumour shows extensive keratinisation with marked inflammation."
RUNAWAY_SCHEMA = f"""
name = "runaway"
title = "Runaway"

[[fields]]
key = "invasion"
label = "Invasion"
type = "choice"
definition = "Whether the tumour invades."
options = [{{ value = "present" }}, {{ value = "absent" }}]

[[fields]]
key = "size"
label = "Size"
type = "number"
unit = "mm"
definition = "The size of the tumour."
cues = ["size"]

[[patterns.fields.invasion.mentions]]
find = '{RUNAWAY_PATTERN}'
"""
