from reviewapp.checking.models import Check
from tests.checking import share
from tests.reviewapp.web.addresses import READERS

AUDIENCES = [
    (READERS, "checking checking_risks"),
    ({"coordinator"}, "take_back_checks stored_checks put_checks_aside submit_checks save_check"),
    ({"coordinator", "idle reviewer"}, "checking_queue check_case"),
]


def prepare(world):
    share(world.study, world.people["coordinator"])
    check = Check.objects.first()
    world.ids |= {"allotment_id": check.allotment_id, "check_id": check.pk}
