"""Past these, a file is refused. docs/formats.md states them."""

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 2000 * MEGABYTE  # of a file, and of what a zip or a workbook unpacks to
MAX_WHOLE_BYTES = 100 * MEGABYTE  # of what is read in one piece: a document, a line, an .ods
MAX_FILES = 200_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_DEPTH = 100  # of JSON
MAX_PAGES = 1000
MAX_REPORT_CHARACTERS = 1_000_000
