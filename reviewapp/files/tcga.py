"""What is particular to the clinical tables of TCGA and the GDC."""

NOT_APPLICABLE = ("[not applicable]", "'--", "--")
NOT_KNOWN = (
    *("[not available]", "[not evaluated]", "[not reported]", "[unknown]", "[discrepancy]"),
    *("[pending]", "[completed]"),  # of a value that is withheld
)


def further_header_rows(lines: list[list[str]]) -> int:
    """Under the header can stand other names for its columns, and then their ids in the caDSR."""
    for count, line in enumerate(lines[:2], start=1):
        if any(line) and all(cell.startswith("CDE_ID:") for cell in line if cell):
            return count
    return 0
