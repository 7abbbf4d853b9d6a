"""The results that release 0.1.0 stored open, and are current until their inputs change."""

import json

from tests.installation import Installation
from tests.needs import ROOT


def test_stored_results_open_and_are_current_until_their_inputs_change(tmp_path):
    site = Installation(tmp_path)
    site.table("restore", ROOT / "tests" / "released" / "0.1.0" / "backup.zip")
    said = site.run(
        """
        import json
        from reviewapp.analyses.models import Analysis
        from reviewapp.analyses.outdated import why_outdated
        from reviewapp.analyses.report import results_to_report
        from reviewapp.analyses.work import finish
        from tests.datasets import edit

        def outdated():
            return sorted(one.kind for one in stored if why_outdated(one))

        stored = list(Analysis.objects.all())
        study = stored[0].study
        before = outdated()
        reported = len(results_to_report(actor=SYSTEM, study=study))
        tables = [finish(one).has_tables for one in stored]
        edit(study, "smoking_history", "never", study.cases.first().identifier)
        print(json.dumps([before, reported, tables, outdated()]))
        """
    )
    # That release's benchmark scored the cases of an unused holdout, which are now spared.
    assert json.loads(said) == [["benchmark"], 6, [True] * 6, ["benchmark", "cohort", "survival"]]
