from django.db import transaction

from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.files.limits import MEGABYTE
from reviewapp.files.sources import TABLES, File
from reviewapp.imports.discarding import discard_uploads
from reviewapp.imports.kinds import Options
from reviewapp.imports.models import Import
from reviewapp.imports.work import ImportJobs
from reviewapp.jobs.working import work_out_of_turn
from reviewapp.reviews.visibility import require_unblinded
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require
from reviewapp.studies.uploads import keep_upload

Stage = Import.Stage
QUICK_BYTES = MEGABYTE // 2
# A change to these leaves the rows as they were read, which can have taken hours of OCR.
_AFTER_READING = {"date_order", "answers", "if_unsure"}


def begin_import(*, actor: User, study: Study, kind: str, file: File, options: Options) -> Import:
    require_importer(actor, study, kind)
    upload = keep_upload(actor=actor, study=study, file=file)
    begun = Import.objects.create(
        upload=upload, kind=kind, actor=actor, options=options.model_dump()
    )
    return _hurried(begun)


def revise_import(*, actor: User, begun: Import, options: Options) -> Import:
    """Preview it again, under other choices."""
    require_importer(actor, begun.upload.study, begun.kind)
    changes = {"actor": actor, "options": options.model_dump(), "summary": None}
    before = Options.model_validate(begun.options).model_dump(exclude=_AFTER_READING)
    if before == options.model_dump(exclude=_AFTER_READING):
        _move(begun, Stage.PREVIEWING, **changes)
    else:
        _move(begun, Stage.PREVIEWING, **changes, spool=None)
        discard_uploads(filter(None, [begun.spool]))
    return _hurried(begun)


def confirm_import(*, actor: User, begun: Import, answers: dict[str, str] | None = None) -> Import:
    """`answers` are to the questions that its preview asked."""
    require_importer(actor, begun.upload.study, begun.kind)
    if not begun.summary:
        raise Refused("Mend what the preview names first.")
    options = begun.options | ({"answers": answers} if answers else {})
    _move(begun, Stage.STORING, actor=actor, options=options)
    return _hurried(begun)


def discard_import(*, actor: User, begun: Import) -> None:
    """Work that is under way loses its claim, and stores nothing."""
    require_importer(actor, begun.upload.study, begun.kind)
    with transaction.atomic():
        record(actor, "file.discard", begun.upload.study_id, upload=begun.upload_id)
        Import.objects.filter(pk=begun.pk).delete()
    discard_uploads(filter(None, [begun.spool, begun.upload]))


def require_importer(actor: User, study: Study, kind: str) -> None:
    require(actor, Permission.MANAGE, study)
    if kind != "reports":
        require_unblinded(actor, study)


def _move(begun: Import, stage: Stage, **changes: object) -> None:
    as_seen = Import.objects.filter(pk=begun.pk, stage=Stage.PREVIEWED, options=begun.options)
    if not as_seen.update(stage=stage, problem="", rows_read=0, **changes):
        raise Refused("This import has moved on since the page was opened.")


def _hurried(begun: Import) -> Import:
    """A small table takes less time than the wait for a worker."""
    first = begun.upload.pieces.order_by("pk").first()
    if begun.upload.name.lower().endswith(TABLES) and (not first or len(first.data) < QUICK_BYTES):
        work_out_of_turn(ImportJobs(), begun.pk)
    begun.refresh_from_db()
    return begun
