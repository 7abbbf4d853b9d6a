import socket
import stat
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.installation import Installation, wait_for


def test_serve_is_private_by_default(tmp_path):
    with Installation(tmp_path) as site:
        url, _ = site.serve()
        with httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as client:
            assert client.get("/").url.path == "/setup/"
            missing = client.get("/no/such/page")
            assert (missing.status_code, "URLconf" in missing.text) == (404, False)
            assert client.get("/setup/", headers={"Host": "elsewhere.invalid"}).status_code == 400
    for path in [tmp_path / "data", *(tmp_path / "data").iterdir()]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path


@pytest.mark.usefixtures("migrated")
def test_serve_refuses_the_open_network_and_a_port_in_use(tmp_path):
    site = Installation(tmp_path)
    refused = site.attempt("serve", "--host", "0.0.0.0")
    assert (refused.returncode, "CHARTQUORUM_URL" in refused.stderr) == (1, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = site.attempt("serve", "--port", taken.getsockname()[1])
    assert refused.returncode == 1
    assert refused.stderr.count("\n") == 1
    assert "another --port" in refused.stderr


def parents():
    """Of each process that is running."""
    found = {}
    for stats in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has just ended
            state, parent, *_ = stats.read_text().rpartition(")")[2].split()
            if state != "Z":
                found[int(stats.parent.name)] = int(parent)
    return found


def descendants(pid):
    children = [child for child, parent in parents().items() if parent == pid]
    return children + [later for child in children for later in descendants(child)]


@pytest.fixture
def running_away(tmp_path, migrated):
    """A server whose readers are each held by a runaway pattern."""
    if sys.platform != "linux":
        pytest.skip("needs /proc")
    with Installation(tmp_path) as site:
        # Two runs, since one reader could take both cases of one run as a batch.
        site.run("""
            from tests.runaway import RUNAWAY_SCHEMA, RUNAWAY_TEXT
            for name in ("First", "Second"):
                made = study(cases=0, name=name, schema_source=RUNAWAY_SCHEMA)
                reports(made, "C1", pathology=RUNAWAY_TEXT)
                run(made, finish=False)
        """)
        site.serve()
        server = site.processes[-1]
        wait_for(lambda: len(descendants(server.pid)) == 3, "the worker and its two readers")
        yield site


def test_nothing_outlives_a_server_that_is_killed_while_a_pattern_runs_away(running_away):
    server = running_away.processes[-1]
    family = descendants(server.pid)
    server.kill()
    wait_for(lambda: parents().keys().isdisjoint(family), "them to end")


def test_a_runaway_pattern_does_not_stop_another_study(running_away):
    running_away.run("""
        from reviewapp.runs.progress import progress_of
        from tests.installation import wait_for
        other = run(study(cases=1, name="Other"), finish=False)
        wait_for(lambda: not progress_of(other).left, "the other study's run")
    """)
