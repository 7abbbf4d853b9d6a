"""What the benchmarks of a whole installation share."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.installation import Installation, new_database

# Copies of the first case, in SQL, since the ORM would take many minutes over three million rows.
GROW = """
    from django.db import connection
    from reviewapp.runs.models import Flag, Value
    from reviewapp.studies.models import Case, Report
    new = Case.objects.bulk_create(Case(study_id=1, identifier=f"X{{n}}") for n in range({more}))
    def copy(model, join, where, **own):
        names = [each.column for each in model._meta.concrete_fields if not each.primary_key]
        taken = ", ".join(own.get(each, f't."{{each}}"') for each in names)
        table, into = model._meta.db_table, ", ".join(f'"{{each}}"' for each in names)
        connection.cursor().execute(
            f"INSERT INTO {{table}} ({{into}}) SELECT {{taken}} FROM {{join}} n, {{table}} t "
            f"WHERE {{where}} ORDER BY n.id"
        )
    for model in (Report, RunCase):
        copy(model, "studies_case", "n.id > 100 AND t.case_id = 1", case_id="n.id")
    copy(Value, "runs_runcase", "n.id > 100 AND t.run_case_id = 1", run_case_id="n.id")
    connection.cursor().execute("ANALYZE")
    print(Case.objects.count(), Value.objects.count())
"""


@contextmanager
def new_site(postgres: str, **variables: str) -> Iterator[Installation]:
    """On a new database of that PostgreSQL server, or without one on SQLite."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if postgres:
            variables["DATABASE_URL"] = stack.enter_context(new_database(postgres))
        site = stack.enter_context(Installation(folder, **variables))
        site.table("migrate")
        yield site


def seat_panels(site: Installation, panels: int, cases: int) -> list[dict[str, Any]]:
    """Open rounds of three on the run "base". Gives each reviewer's cookie, cases and verdicts."""
    printed = site.run(f"""
        import json
        from django.test import Client
        from reviewapp.runs.models import Run
        base, found = Run.objects.get(name="base"), []
        ids = list(base.cases.values_list("case__identifier", flat=True)[:{panels * cases}])
        for at in range({panels}):
            chosen = Sampling(seed=0, method="chosen", case_ids=ids[at::{panels}])
            for seat in open_round(base, sampling=chosen).panel:
                (client := Client()).force_login(seat.reviewer)
                own = {{
                    each.pk: list(each.verdicts.values_list("pk", flat=True))
                    for each in seat.assignments.all()
                }}
                found.append({{"session": client.cookies["sessionid"].value, "cases": own}})
        print(json.dumps(found))
    """)
    return list(json.loads(printed))


def credentials(reviewer: dict[str, Any]) -> dict[str, Any]:
    """For httpx.Client."""
    token = "a" * 32
    cookies = {"sessionid": reviewer["session"], "csrftoken": token}
    return {"cookies": cookies, "headers": {"X-CSRFToken": token}, "trust_env": False}
