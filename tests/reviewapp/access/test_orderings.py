"""Random orders of everything that touches an account, against a model of who knows what.

Each link is kept by everyone who could act as its maker, and may be used by them at any time.
"""

import random
from contextlib import suppress

import pytest
from django.core.exceptions import PermissionDenied

from reviewapp.access import administration
from reviewapp.access.models import User
from reviewapp.access.roles import Role
from reviewapp.errors import Refused
from reviewapp.studies import invitations
from reviewapp.studies.models import Membership
from reviewapp.studies.operations import add_member, set_roles
from tests import factories
from tests.accounts import CHOSEN, administrator

pytestmark = pytest.mark.django_db
STEPS = 150


class Site:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.root = administrator()
        self.studies = [factories.study(0) for _ in range(2)]
        self.coordinators = [factories.member(study, "coordinator") for study in self.studies]
        # By username: the coordinators who know its password, and that password's hash.
        self.known = {user.username: ({user.pk}, user.password) for user in self.coordinators}
        self.links = []

    def knowers(self, user):
        people, password = self.known.get(user.username, (set(), None))
        return people if user.is_active and password == user.password else set()

    def reach(self):
        """Each (coordinator, account, study, role) that a password of another's account gives."""
        administrators = User.objects.administrators()
        held = [(row.user, row.study_id, row.role) for row in Membership.objects.select_related()]
        held += [(user, None, "administrator") for user in administrators]
        return {
            (person, user.pk, study, role)
            for user, study, role in held
            for person in self.knowers(user)
        }

    def step(self):
        choose, root = self.random.choice, self.root
        accounts = list(User.objects.exclude(pk=root.pk))
        invited = [user for user in accounts if user not in self.coordinators]
        actor = choose([root, *(user for user in accounts if self.knowers(user))])
        study, user, name = choose(self.studies), choose(invited or accounts), choose("xyz")
        roles = [choose(list(Role))]
        match choose(["add"] * 4 + ["link", "use"] * 4 + ["remove", "cancel", "administer"] * 2):
            case "add":
                add_member(actor=actor, study=study, username=name, name=name, roles=roles)
            case "link":
                self.links.append((invitations.invite(actor=actor, user=user), self.knowers(actor)))
            case "use" if self.links:
                secret, holders = choose(self.links[-3:])
                user = invitations.accept_invitation(secret=secret, password=CHOSEN)
                self.known[user.username] = (holders, user.password)
            case "remove":
                set_roles(actor=actor, study=study, user=choose(accounts), roles=[])
            case "cancel":
                invitations.cancel_invitation(actor=actor, user=user)
            case "administer":
                self.administer(user, choose(accounts))

    def administer(self, invited, anyone):
        match self.random.randrange(6):
            case 0:
                administration.deactivate(actor=self.root, user=anyone)
            case 1 | 2:
                for user in User.objects.filter(is_active=False):
                    administration.reactivate(actor=self.root, user=user)
            case 3 if invited not in self.coordinators:
                administration.make_administrator(actor=self.root, user=invited)
            case 4:
                administration.remove_administrator(actor=self.root, user=anyone)
            # The person says so only if it is true.
            case 5 if invited.is_active and not self.knowers(invited):
                invitations.confirm(actor=self.root, user=invited)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_invariant_9_a_link_never_gives_more_than_its_holder_could_give(seed):
    site = Site(seed)
    for _ in range(STEPS):
        with suppress(Refused, PermissionDenied):
            site.step()
        reach = site.reach()
        can_give = {
            (person, study)
            for person, account, study, role in reach
            if account == person and role == "coordinator"
        }
        by_links = {(person, study) for person, account, study, _ in reach if account != person}
        assert by_links <= can_give
    assert site.links
