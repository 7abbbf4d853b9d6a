"""ChartQuorum as its own processes, on a data directory of the test's."""

import csv
import io
import os
import re
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import httpx

from tests.needs import ROOT

CHECKOUT = Path(sys.executable).with_name("chartquorum")
PATIENCE = 240


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


@contextmanager
def new_database(server, copy_of=None):
    import psycopg

    name = f"chartquorum_{uuid.uuid4().hex}"
    template = copy_of.rpartition("/")[2] if copy_of else "DEFAULT"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield f"{server.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def sign_in(url, username, password):
    """A client, which is signed in if that is right."""
    client = httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE)
    client.get("/sign-in/")
    form = {"username": username, "password": password}
    client.post("/sign-in/", data=form, headers={"X-CSRFToken": client.cookies["csrftoken"]})
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    return client


class Installation:
    def __init__(self, folder, *, program=CHECKOUT, **variables):
        self.folder, self.program, self.processes = folder, program, []
        own = ("CHARTQUORUM_", "DATABASE_URL", "DJANGO_", "PYTHONPATH")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(own)}
        self.env |= {"CHARTQUORUM_DATA": str(folder / "data"), **variables}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.terminate()
            process.wait(PATIENCE)

    def attempt(self, *arguments):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )

    def table(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def queue_run(self, model):
        """Start the run "r" in the only study and leave it to a worker, as the pages do."""
        code = (
            "from reviewapp.access.actors import SYSTEM;"
            "from reviewapp.runs.operations import start_run;"
            f"start_run(actor=SYSTEM, study=Study.objects.get(), name='r', model={model!r})"
        )
        self.table("shell", "-c", code)

    def run(self, code):
        """What some Python prints, with the models and the tests' factories at hand."""
        prelude = f"import sys; sys.path.append({str(ROOT)!r}); from tests.factories import *\n"
        done = self.attempt("shell", "-v", "0", "--no-imports", "-c", prelude + dedent(code))
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *arguments):
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [self.program, *map(str, arguments)],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    def serve(self, command="serve", *arguments):
        """Its address, and all that it printed on starting."""
        earlier = len(self.log)
        process = self.start(command, "--port", 0, *arguments)
        wait_for(lambda: "Ctrl-C" in self.log[earlier:] or process.poll() is not None, command)
        greeting = self.log[earlier:]
        assert process.poll() is None, greeting
        return re.search(r"http://127\.0\.0\.1:\d+", greeting)[0], greeting

    @property
    def log(self):
        path = self.folder / "log"
        return path.read_text("utf-8") if path.exists() else ""
