"""Which edition of the AJCC's manual each case was staged under."""

from collections import defaultdict

from extraction.parsing.tnm import staging_edition
from reviewapp.studies.models import Report, Study


def stated_editions(study: Study) -> dict[int, int]:
    """By primary key, of the cases whose reports name just one."""
    reports = Report.objects.filter(case__study=study, is_current=True, text__icontains="ajcc")
    named = defaultdict(set)
    for case, text in reports.order_by().values_list("case", "text").iterator():
        for line in text.splitlines():
            if edition := staging_edition(line):
                named[case].add(edition)
    return {case: editions.pop() for case, editions in named.items() if len(editions) == 1}
