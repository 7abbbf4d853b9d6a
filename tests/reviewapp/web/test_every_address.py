"""Every address, as every role. One that is not classified here fails the tests."""

import pkgutil
import re
from copy import deepcopy
from importlib import import_module
from itertools import product
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import reverse

from extraction.schema import built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.access.tokens import create_token
from reviewapp.audit.models import Event, Subject
from reviewapp.audit.wording import PAGES
from reviewapp.privacy.erasure import erase_case
from reviewapp.reviews.models import Item, Verdict
from reviewapp.runs.operations import try_out
from reviewapp.studies.schemas import start_from_version
from tests import factories
from tests.reviewapp.web import addresses
from tests.reviewapp.web.addresses import MEMBERS, PANEL, READERS, ROLES, SIGNED_IN
from tests.routes import routes

pytestmark = pytest.mark.django_db

AREAS = [
    import_module(each.name)
    for each in pkgutil.iter_modules(addresses.__path__, f"{addresses.__name__}.")
]
AUDIENCES = [
    (ROLES, "setup sign_in invitation"),
    (SIGNED_IN, "home password sign_out signed_in_again"),
    ({"administrator", "coordinator", "insider", "outsider"}, "new_study"),
    ({"administrator", "insider"}, "accounts account"),
    (
        MEMBERS | {"administrator"},
        "study schema schema_version schema_prompts export_schema dictionary waiting",
    ),
    ({"administrator", "coordinator", "insider"}, "people person"),
    ({"analyst", "coordinator", "insider"}, "cases case rounds round"),
    (
        {"coordinator", "insider"},
        "replace_reviewer close_round draft start_draft describe_draft "
        "draft_prompts export_draft publish_draft discard_draft draft_from_version new_field "
        "edit_field move_field remove_field new_variant edit_variant remove_variant",
    ),
    (
        READERS,
        "runs run run_progress run_values run_case calls run_rules run_flags run_terms "
        "run_rule_changes",
    ),
    (
        {"coordinator"},
        "new_run new_run_forecast run_forecast steer_run apply_rules try_draft tryout new_round "
        "preview_round adjudication adjudicate",
    ),
    ({"panelist"}, "queue review give_answers put_aside submit_case save_verdict"),
    ({"panelist"}, "draft_answer stored_verdicts"),
    ({"idle reviewer"}, "practice_feedback"),
    *(audience for area in AREAS for audience in area.AUDIENCES),
]
AUDIENCE = {name: roles for roles, names in AUDIENCES for name in names.split()}
RUN_NAME = "Llama attempt"
POSTED = {"do": "pause"}
CLOCKS = ("still_here", "health")  # which differ from one moment to the next
# They name a case, and hold none of its text or values.
ONLY_IDS = {
    "cases",
    "checking_queue",
    "erase_case",
    "run",
    "round",
    "queue",
    "try_draft",
    "import",
    "split_manifest",
}


@pytest.fixture
def world(stand_in):
    study = factories.study(cases=1)
    people = {
        "panelist": factories.member(study, "reviewer"),
        "insider": factories.member(study, "reviewer", "analyst", "coordinator"),
        "idle reviewer": factories.member(study, "reviewer"),
        "analyst": factories.member(study, "analyst"),
        "coordinator": factories.member(study, "coordinator"),
        "outsider": factories.member(factories.study(0), "reviewer", "analyst", "coordinator"),
        "administrator": User.objects.create_superuser("root", name="IT"),
    }
    User.objects.filter(pk=people["insider"].pk).update(is_superuser=True, is_staff=True)
    peer = factories.member(study, "reviewer")
    panel = [people["panelist"], people["insider"], peer]
    run = factories.run(study, model=stand_in.model, name=RUN_NAME, fields=["sex", "pack_years"])

    def closed(panel, **options):
        round_ = factories.open_round(run, panel, **options)
        for reviewer in panel:
            factories.review(round_, reviewer, disagree={("C1", "sex")})
        return factories.close(round_)

    practice = closed([people["idle reviewer"], *panel], is_practice=True)
    earlier = closed(panel)
    current = factories.open_round(run, panel)
    factories.review(current, peer)
    start_from_version(actor=SYSTEM, study=study, version=study.schema_version)
    case = study.cases.get()
    tryout = try_out(actor=SYSTEM, case=case, source=built_in_source(), model=stand_in.model)

    seat = current.seats.get(reviewer=people["panelist"])
    assignment = seat.assignments.get()
    ids = {
        "study_id": study.pk,
        "case_id": case.pk,
        "user_id": peer.pk,
        "run_id": run.pk,
        "run_case_id": run.cases.get().pk,
        "round_id": earlier.pk,
        "item_id": Item.objects.get(case__round=earlier, value__field="sex").pk,
        "seat_id": seat.pk,
        "assignment_id": assignment.pk,
        "verdict_id": assignment.verdicts.first().pk,
        **{"number": 1, "key": "sex"},
        **{"secret": "spent", "token": "spent"},
    }
    particular = {
        "tryout": {"run_id": tryout.pk},
        "replace_reviewer": {"round_id": current.pk},
        "practice_feedback": {"seat_id": practice.seats.first().pk},
    }
    world = SimpleNamespace(
        **{"study": study, "people": people, "peer": peer, "run": run, "tryout": tryout},
        **{"practice": practice, "earlier": earlier, "current": current},
        **{"ids": ids, "particular": particular},
    )
    for area in AREAS:
        area.prepare(world)
    return world


def client_of(world, role):
    client = Client()
    if role != "anonymous":
        client.force_login(user := world.people[role])
        secret = create_token(actor=user, name=f"Token {user.tokens.count()}")
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    return client


def fetch(client, method, address):
    """The status, and all else that came back. Whatever the request changed is undone."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        response = client.post(address, POSTED) if method == "POST" else client.get(address)
        body = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    client.cookies = cookies
    sent = re.sub(r"\b[A-Za-z0-9]{64}\b", "(CSRF token)", body)
    return response.status_code, response.get("Location", ""), sent


def test_every_address_is_classified():
    assert sorted(name for name, _ in routes()) == sorted(AUDIENCE)


def test_each_role_reaches_exactly_what_it_is_granted(world):
    wrong = []
    for role in ROLES:
        client = client_of(world, role)
        for name, address in each_address(world):
            replies = [fetch(client, method, address) for method in ("GET", "POST")]
            admitted = any(
                status not in (401, 403, 404, 405) and not re.match("/sign-in/.+", to)
                for status, to, _ in replies
            )
            if admitted != (role in AUDIENCE[name]):
                wrong.append((role, name, [reply[:2] for reply in replies]))
    assert not wrong


def all_that_is_fetched(world, client):
    """Every address, with the ids of every round, and of everyone's seats, cases and verdicts."""
    verdicts = Verdict.objects.filter(item__value__field="sex")
    choices = {key: [each] for key, each in world.ids.items()} | {
        "run_id": [world.run.pk, world.tryout.pk],
        "round_id": [world.practice.pk, world.earlier.pk, world.current.pk],
        "item_id": sorted({each.item_id for each in verdicts}),
        "seat_id": sorted({each.assignment.seat_id for each in verdicts}),
        "assignment_id": sorted({each.assignment_id for each in verdicts}),
        "verdict_id": sorted(each.pk for each in verdicts),
    }

    def ids_of(name, key):
        own = world.particular.get(name, {})
        return {*choices.get(key, ()), *([own[key]] if key in own else [])}

    urls = [
        reverse(name, kwargs=dict(zip(parameters, ids, strict=True)))
        for name, parameters in routes()
        for ids in product(*(ids_of(name, key) for key in parameters))
        if name not in CLOCKS
    ]
    return {each: fetch(client, *each) for each in product(("GET", "POST"), urls)}


def flip_the_peer(world):
    for verdict in Verdict.objects.filter(assignment__seat__reviewer=world.peer):
        verdict.agrees, verdict.comment = not verdict.agrees, "second thoughts"
        verdict.revision += 1
        verdict.save()
    world.peer.seats.get(round=world.current).assignments.update(seconds=600)
    world.study.analyses.filter(kind="rounds").delete()  # as stored results would hide the flip


@pytest.mark.parametrize("role", sorted(PANEL))
def test_invariant_4_flipping_a_peers_verdicts_changes_nothing_that_the_panel_can_fetch(
    world, role
):
    client = client_of(world, role)
    before = all_that_is_fetched(world, client)
    flip_the_peer(world)
    after = all_that_is_fetched(world, client)
    assert [each for each in before if before[each] != after[each]] == []
    for request, (_, _, body) in after.items():
        assert world.run.model not in body, request
        assert RUN_NAME not in body, request


def test_the_same_flip_does_show_once_the_round_is_closed(world):
    client = client_of(world, "insider")
    address = reverse("adjudication", args=[world.study.pk, world.current.pk])
    with transaction.atomic():
        factories.close(world.current)
        before = fetch(client, "GET", address)
        transaction.set_rollback(True)
    flip_the_peer(world)
    factories.close(world.current)
    assert fetch(client, "GET", address) != before
    assert RUN_NAME in fetch(client, "GET", reverse("runs", args=[world.study.pk]))[2]


def each_address(world):
    for name, parameters in routes():
        ids = world.ids | world.particular.get(name, {})
        yield name, reverse(name, kwargs={key: ids[key] for key in parameters})


def test_whatever_shows_a_case_puts_that_on_record(world):
    factories.work()
    unrecorded, recorded = set(), set()
    for role in ("coordinator", "panelist"):
        client = client_of(world, role)
        for name, address in each_address(world):
            before = Subject.objects.filter(case_id=world.ids["case_id"]).count()
            body = client.get(address).getvalue().decode(errors="replace")
            if Subject.objects.filter(case_id=world.ids["case_id"]).count() > before:
                recorded.add(name)
            elif re.search(r"\bC1\b|partial glossectomy:", body) and "</svg>" not in body:
                unrecorded.add(name)
    assert unrecorded <= ONLY_IDS
    assert recorded >= {"case", "review", "calls", "run_values", "api_values", "adjudicate"}
    assert {event.detail["page"] for event in Event.objects.filter(action="case.read")} <= set(
        PAGES
    )


def test_no_page_breaks_once_a_studys_only_case_is_erased(world):
    factories.work()
    erase_case(actor=SYSTEM, case=world.study.cases.get())
    for _ in range(2):  # the second time, with the analyses that the first asked for
        for role in ("coordinator", "panelist"):
            client = client_of(world, role)
            for name, address in each_address(world):
                assert b"partial glossectomy:" not in client.get(address).getvalue(), name
        factories.work()
