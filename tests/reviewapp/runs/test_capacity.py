from datetime import timedelta

import pytest
from django.utils import timezone

from extraction.llm.server import Server
from extraction.servers.calls import Call
from reviewapp.runs import capacity
from reviewapp.runs.models import Capacity, RunCase
from reviewapp.runs.operations import resume_run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.servers import offered_models
from reviewapp.runs.values import reused_values
from reviewapp.upkeep.health import examine
from tests import factories
from tests.compatible_stand_in import CompatibleStandIn
from tests.jobs import sweep, work_on
from tests.stand_in import StandIn, status

pytestmark = pytest.mark.django_db


@pytest.fixture
def llama(settings):
    with CompatibleStandIn(slots=4, model="served") as server:
        settings.OLLAMA_HOSTS, settings.MODEL_SERVERS = [], [server.host]
        yield server


def start(server, cases=1, **options):
    study = factories.study(cases=cases)
    return factories.run(study, model=server.model, fields=["sex"], **options)


def end_rest():
    Capacity.objects.update(rest_until=timezone.now() - timedelta(seconds=1))


def settle(server, run, batch):
    """Cases end as on a server that works on `batch` at once. None of them is really read."""
    client = Server(server.host)
    while not (row := capacity.capacity_at(server.host, run.model, client)).rest_until:
        sweep()
        call = Call("P1", {}, output_tokens=100, seconds=10 * max(1, row.limit / batch))
        for _ in range(max(capacity.FEWEST_TIMED, row.limit)):
            capacity.note_case(row, [call])
    return row.limit


def test_the_number_at_once_follows_what_the_server_can_do(stand_in):
    run = start(stand_in, cases=16, finish=False)
    assert settle(stand_in, run, batch=6) == 8
    for batch, expected in [(8, 8), (2, 4), (2, 2), (1, 1), (1, 1), (4, 4)]:
        end_rest()
        assert settle(stand_in, run, batch) == expected


def test_a_few_cases_do_not_pass_for_a_full_server(stand_in):
    run = start(stand_in, cases=2, finish=False)
    for _ in range(40):
        sweep()
        row = capacity.capacity_at(stand_in.host, run.model, Server(stand_in.host))
        capacity.note_case(row, [Call("P1", {}, output_tokens=100, seconds=10)])
    assert len(capacity.slots_of(run)) == 4


def test_a_server_that_tells_its_slots_has_them_filled(llama):
    start(llama, cases=6, finish=False)
    work_on(*sweep())
    assert len(sweep()) == 4


def test_an_error_in_a_crowd_halves_it_once_and_fails_no_case(llama):
    run = start(llama, cases=3, finish=False)
    llama.script = [None, None, status(500)]  # the trial, the first case, the second
    factories.work()
    assert (progress_of(run).finished, progress_of(run).failed) == (3, 0)
    assert len(capacity.slots_of(run)) == 2
    end_rest()
    start(llama)
    assert len(capacity.slots_of(run)) == 4


def test_a_case_that_always_gives_an_error_fails_at_its_second_try(llama):
    llama.script, llama.behaviour = [None], status(500)
    assert progress_of(start(llama)).failed == 1
    assert len(llama.requests) == 3


def test_a_busy_server_is_given_fewer(llama):
    llama.behaviour = status(429)
    run = start(llama)
    assert (progress_of(run).status, len(capacity.slots_of(run))) == ("running", 2)


def test_a_model_is_used_wherever_it_is_found(llama, settings):
    with StandIn() as ollama:
        settings.OLLAMA_HOSTS = [ollama.host]
        assert offered_models() == ([ollama.model, llama.model], "")
        parts = {finding.part: finding.state for finding in examine()}
        assert (parts["Ollama"], parts["Model server"]) == ("good", "good")
        for server in (llama, ollama):
            assert progress_of(start(server, cases=3)).status == "finished"
            assert len(server.requests) == 4


def test_a_model_that_no_server_has_pauses_the_run_until_it_is_back(llama):
    run = start(llama, finish=False)
    llama.model = "another"
    factories.work()
    run.refresh_from_db()
    assert (run.state, RunCase.objects.get().slot) == ("paused", "")
    llama.model = "served"
    resume_run(actor=factories.SYSTEM, run=run)
    factories.work()
    assert progress_of(run).status == "finished"


def test_without_a_digest_answers_are_reused_only_on_a_persons_word(llama):
    study = start(llama).study

    def reused(**reusing):
        run = factories.run(study, model=llama.model, fields=["sex"], reusing=Reusing(**reusing))
        return reused_values(run).count()

    assert (reused(), reused(same_model=True)) == (0, 1)
    llama.file = "/models/another.gguf"
    assert reused(same_model=True) == 0
