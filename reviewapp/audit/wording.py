"""The audit record in words. An action stays here for as long as any release has recorded it."""

from collections.abc import Iterator, Mapping

from reviewapp.audit.models import Event

ACTIONS = {
    "account.change": "Changed an account",
    "account.confirm": "Confirmed who holds an account",
    "account.deactivate": "Deactivated an account",
    "account.end_access": "Signed a person out everywhere",
    "account.first_administrator": "Became the first administrator",
    "account.forget_subject": "Untied an account from its hospital account",
    "account.invite": "Invited a person",
    "account.make_administrator": "Made a person an administrator",
    "account.reactivate": "Reactivated an account",
    "account.remove_administrator": "Took away an administrator's rights",
    "account.rename": "Renamed an account",
    "account.set_password": "Set a password",
    "account.set_sign_in": "Changed how a person signs in",
    "account.sign_in": "Signed in",
    "account.sign_in_refused": "Refused a sign-in",
    "account.sign_out": "Signed out",
    "account.unlock": "Unlocked an account",
    "analysis.export": "Downloaded a table or figure",
    "analysis.remove": "Removed a result",
    "analysis.request": "Asked for an analysis",
    "analysis.retry": "Tried an analysis again",
    "audit.export": "Downloaded the audit record",
    "backup.make": "Made a backup",
    "backup.restore": "Restored a backup",
    "benchmark.remove": "Removed a benchmark",
    "benchmark.set_reference": "Moved a benchmark to a newer reference",
    "benchmark.set_scoring": "Changed how a benchmark scores free text",
    "benchmark.start": "Started a benchmark",
    "case.erase": "Erased a case",
    "case.put_aside": "Put a case aside",
    "case.read": "Read a page",
    "case.submit": "Submitted a case's verdicts",
    "codes.import": "Imported diagnosis codes",
    "cohort.export": "Downloaded the cohort",
    "dataset.adopt": "Adopted values into the dataset",
    "dataset.apply_rules": "Applied the current rules to the dataset",
    "dataset.compare": "Listed the values that differ between two states of the dataset",
    "dataset.export": "Downloaded the dataset",
    "dataset.fetch": "Fetched the dataset's values through the API",
    "dataset.freeze": "Froze a version of the dataset",
    "dataset.undo_adoption": "Took adopted values out of the dataset",
    "edits.export": "Listed the edits",
    "edits.fetch": "Fetched edits through the API",
    "edits.import": "Imported edits",
    "experiment.begin": "Started an experiment",
    "experiment.flag": "Flagged the values on which wordings differ",
    "experiment.pause": "Paused an experiment",
    "experiment.resume": "Resumed an experiment",
    "experiment.retry": "Tried an experiment's failed cases again",
    "file.discard": "Discarded an upload",
    "file.upload": "Uploaded a file",
    "filter.change": "Changed a saved filter",
    "filter.forget": "Removed a saved filter",
    "filter.save": "Saved a filter",
    "holdout.use": "Used a holdout",
    "invitation.cancel": "Cancelled a link to set a password",
    "invitation.make": "Made a link to set a password",
    "member.admit": "Gave a person a role that was waiting",
    "member.hold": "Made a role wait, since its holder's inviter could no longer give it",
    "member.set_roles": "Set a person's roles",
    "outcomes.import": "Imported outcomes",
    "reference.export": "Exported a reference",
    "reference.export_key": "Downloaded the key to a reference's pseudonyms",
    "reference.fetch": "Fetched a reference's answers through the API",
    "reference.freeze": "Froze a reference",
    "reference.import": "Imported a reference",
    "reference.release": "Released free text for a reference's exports",
    "reference.withhold": "Took back free text from a reference's exports",
    "repair.retry": "Tried a prompt repair again",
    "repair.start": "Started a prompt repair",
    "report.describe": "Gave a report another kind or date",
    "report.export": "Downloaded the study report",
    "report.move": "Moved a report to another case",
    "report.restore": "Restored a report",
    "report.withdraw": "Withdrew a report",
    "reports.import": "Imported reports",
    "rewrite.decide": "Decided on a rewritten prompt",
    "round.close": "Closed a round",
    "round.open": "Opened a round",
    "run.add_cases": "Added cases to a run",
    "run.cancel": "Cancelled a run",
    "run.pause": "Paused a run",
    "run.read_again": "Read again the cases whose reports had changed",
    "run.reapply_rules": "Applied the current rules to a run",
    "run.resume": "Resumed a run",
    "run.retry": "Tried a run's failed cases again",
    "run.start": "Started a run",
    "run.stop": "Stopped a run that could not go on",
    "run.try_out": "Tried a draft schema on a case",
    "schema.discard_draft": "Discarded the draft schema",
    "schema.edit_draft": "Edited the draft schema",
    "schema.publish": "Published the schema",
    "schema.start_draft": "Started a draft schema",
    "seat.replace": "Replaced a reviewer",
    "split.create": "Set cases apart in a split",
    "split.export": "Downloaded a split's case ids",
    "study.create": "Created the study",
    "token.create": "Made an API token",
    "token.revoke": "Revoked API tokens",
    "value.adjudicate": "Decided a disputed value",
    "value.edit": "Edited a value",
    "value.undo_edit": "Undid an edit",
    "values.export": "Downloaded a run's values",
    "values.fetch": "Fetched a run's values through the API",
    "values.import": "Imported values",
    "verdict.answer": "Gave their own answer",
    "verdict.draft": "Drafted their own answer",
    "verdict.save": "Saved a verdict",
    "verdicts.fetch": "Fetched a round's verdicts through the API",
    "verdicts.import": "Imported verdicts",
}
# What "case.read" was a reading of, by the name of the page's address.
PAGES = {
    "adopt_reference": "what adopting a reference would change",
    "adopt_run": "what adopting a run would change",
    "adjudicate": "a disputed value, with the reports",
    "adjudication": "a round's disputed values",
    "benchmark_mistakes": "a benchmark's mistakes",
    "calls": "the requests to a model, with the reports",
    "case": "the reports",
    "case_report": "a report and its versions",
    "case_summary": "the summary of values",
    "cohort": "the cohort's table",
    "dataset": "the dataset's recent edits",
    "dataset_case": "the dataset's values, with the reports",
    "dataset_changes": "the values that need another look",
    "dataset_edits": "the dataset's edits",
    "edit_value": "the dataset's values, after an edit",
    "export_reference": "a reference's free text",
    "import": "the reports that an import could replace",
    "outcomes": "the remarks on imported outcomes",
    "practice_feedback": "a practice round's verdicts",
    "reference": "a reference's answers",
    "reference_changes": "what changed in a reference",
    "reference_texts": "a reference's free text",
    "repairs": "the answers on which wordings differ",
    "results_disagreements": "a round's disagreements",
    "review": "the reports and values, to review them",
    "run_case": "a run's values, with the reports",
    "run_flags": "a run's flags",
    "run_rule_changes": "what new rules changed",
    "run_rules": "the rules' corrections",
    "run_terms": "the unknown terms",
    "tryout": "a draft schema's values, with the reports",
    "undo_edit": "the dataset's values, after undoing an edit",
    "undo_reference_adoption": "what undoing an adoption would change",
    "undo_run_adoption": "what undoing an adoption would change",
    "version_changes": "what changed in the dataset",
}
# Details that tell a person nothing: the product's own numbers and hashes. The download has them.
_UNSPOKEN = {
    *("adjudication", "analysis", "assignment", "digest", "filter", "output", "page", "repair"),
    *("report", "rewrite", "rules", "seat", "successor", "table", "token", "upload", "verdict"),
}
_LABELS = {
    "case_ids": "real case ids",
    "cleared": "free texts",
    "size": "bytes",
    "unreleased": "unreleased text too",
}


def action_in_words(event: Event) -> str:
    if event.action == "case.read" and (page := PAGES.get(event.detail.get("page", ""))):
        return f"Read {page}"
    thing, _, deed = event.action.replace("_", " ").partition(".")
    return ACTIONS.get(event.action, f"{thing.capitalize()}: {deed}")


def details_in_words(event: Event, names: Mapping[str, Mapping[int, str]]) -> Iterator[str]:
    """`names` has what the numbers stand for, by the detail that holds them."""
    for key, value in event.detail.items():
        if key in _UNSPOKEN or value == "" or (key == "cases" and value <= 1):
            continue
        if key in names:
            words = names[key].get(value, f"number {value}")
        elif isinstance(value, bool):
            words = "yes" if value else "no"
        else:
            words = f"{value:,}" if isinstance(value, int) else value
        yield f"{_LABELS.get(key, key.replace('_', ' ')).capitalize()}: {words}"
