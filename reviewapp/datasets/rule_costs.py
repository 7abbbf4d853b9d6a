"""Which certificates it would cost to apply the current rules, worked out without storing any."""

from collections.abc import Mapping

from extraction.schema.lineage import counterparts
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.joins import has_one_run_for_rules
from reviewapp.datasets.wording import no_longer_holding
from reviewapp.runs.models import Run
from reviewapp.runs.reruling import keys_that_may_differ, keys_that_would_change
from reviewapp.runs.rules import current_rules


def certificates_lost_to_rules(dataset: Dataset, as_published: Mapping[Run, bool]) -> list[str]:
    """Sentences, if a certified field would lose by giving these runs the current rules."""
    if not (certified := certificates_in(dataset).certified):
        return []
    lost: set[str] = set()
    at_risk: set[str] = set()
    for run in as_published.keys() & {share.source for share in dataset.runs}:
        rules = current_rules(run, as_published=as_published[run])
        own = dataset.given_by(run, [one.field for one in certified])
        renamed = counterparts(run.schema_version.schema, dataset.schema)
        lost |= {renamed[key].field.key for key in keys_that_would_change(run, rules, own)}
        at_risk |= keys_that_may_differ(run.rules, rules, dataset.schema)
    sentences = []
    if labels := [one.label for one in certified if one.field in lost]:
        sentences.append(f"{no_longer_holding(labels)} The rules change some of their values.")
    labels = [one.label for one in certified if one.field in at_risk - lost]
    if labels and not has_one_run_for_rules(dataset):
        sentences.append(
            "Certificates that may no longer hold, since the fields that the rules join do not "
            f"all come from one run: {', '.join(labels)}."
        )
    return sentences
