"""A small study with extracted values and outcomes, and results of it."""

import random

from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from tests import factories

CASES = [f"C{number}" for number in range(1, 41)]
PNI = "perineural_invasion"


def values(invaded=20):
    """The first cases have perineural invasion, and they are the ones that die soonest."""
    return {
        case: {
            PNI: "present" if at < invaded else "absent",
            "sex": "female" if at % 2 else "male",
            "prior_conditions": "COPD",
            "charlson_score": "1",
            "primary_tumor_size": "25 mm",
        }
        for at, case in enumerate(CASES)
    }


def outcomes(study, deaths=30):
    chance = random.Random(1)
    rows = [
        f"{case},{at + chance.randrange(1, 30)},{int(at < deaths)},{chance.randrange(40, 80)},"
        f"{chance.choice(['east', 'west'])}"
        for at, case in enumerate(CASES)
    ]
    factories.outcomes(study, "\n".join(["id,os_months,os_event,years,ward", *rows]))


def study():
    made = factories.study(cases=0)
    factories.values(made, values(), name="First")
    outcomes(made)
    return made


def cohort(study, filter_=None, run=None):
    return Cohort(SYSTEM, Sources.current(study, run, filter_))


def described(study, *names, **sources):
    of = cohort(study, **sources)
    variables = [of.named(name) for name in names]
    return cohort_requests.describe_cohort(actor=SYSTEM, cohort=of, variables=variables)


def model(study, base="years", **options):
    of = cohort(study)
    return cohort_requests.measure_added_value(
        actor=SYSTEM,
        cohort=of,
        base=[of.named(base)],
        added=[of.named(PNI)],
        endpoints=["OS"],
        **options,
    )


def address(name, study, *ids, **query):
    return reverse(name, args=[study.pk, *ids], query=query)
