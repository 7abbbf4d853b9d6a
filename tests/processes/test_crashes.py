"""Real workers, really killed."""

from collections import Counter

from tests.installation import Installation, wait_for
from tests.stand_in import StandIn, stall

CASES = 20
MARKER = "zebra-striped"
# Spares the test the half minute that a lease takes to lapse by itself.
LAPSE = "RunCase.objects.exclude(lease_until=None).update(lease_until='2000-01-01T00:00Z')"


def test_invariant_6_a_worker_killed_at_case_7_of_20_loses_nothing(tmp_path, services):
    rows = [f"C{number},A {MARKER} tumour of patient {number}." for number in range(CASES)]
    (tmp_path / "reports.csv").write_text("\n".join(["case_id,text", *rows]))
    settings = services | {"OLLAMA_NUM_PARALLEL": "1"}
    with StandIn() as ollama, Installation(tmp_path, OLLAMA_HOST=ollama.host, **settings) as site:
        site.table("import_reports", "s", "reports.csv")
        site.queue_run(ollama.model)
        finished_calls = 1 + 6 * 2 + 1  # the trial, six cases, and the seventh's P1
        ollama.script = [None] * finished_calls + [stall]
        worker = site.start("worker")
        wait_for(lambda: len(ollama.requests) > finished_calls, "the seventh case")

        def exported():
            return Counter(
                row["case_id"] for row in site.table("export", "s", "values", "--run", "r")
            )

        # A case is checked and stored after it has left its slot to the next.
        wait_for(lambda: len(exported()) == 6, "six cases to be stored")
        worker.kill()
        worker.wait()
        assert len(exported()) == 6
        site.table("shell", "-c", LAPSE)
        site.start("worker")
        site.start("worker")
        wait_for(lambda: len(exported()) == CASES, "the run to finish")
        assert set(exported().values()) == {30}
        # Only the call that was in flight is made twice, and two workers share the one slot.
        assert (len(ollama.requests), ollama.peak) == (1 + CASES * 2 + 1, 1)
        assert MARKER not in site.log
