"""The Charlson comorbidity index.

`scoring` is the rule. It has `history` split a text into entries, whose terms `dictionary` knows,
and `tally` add them up. `tumours` says whether a tumour counts. Its settings are part of the
schema, in `extraction.schema.charlson`.
"""
