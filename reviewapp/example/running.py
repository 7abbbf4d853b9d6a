"""Finishing a run of the example in this thread, since no other can see its open transaction."""

from reviewapp.jobs.working import work_through
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.servers import server_at
from reviewapp.runs.work import CaseJobs, Connect


def finish(run: Run, connect: Connect = server_at) -> Run:
    while progress_of(run).left:
        work_through(CaseJobs(only=run, connect=connect))
    return run
