from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking.operations import start_benchmark
from tests import references
from tests.reviewapp.web.addresses import READERS

AUDIENCES = [
    (READERS, "references reference reference_changes export_reference"),
    ({"coordinator"}, "import_reference freeze_reference reference_key reference_texts"),
    (READERS, "benchmarks benchmark benchmark_mistakes"),
    ({"coordinator"}, "new_benchmark benchmark_scoring remove_benchmark"),
]


def prepare(world):
    reference = references.frozen(world.earlier)
    benchmark = start_benchmark(actor=SYSTEM, reference=reference, name="B", runs=[world.run])
    world.ids |= {"reference_id": reference.pk, "benchmark_id": benchmark.pk}
