import pytest
from django.core.management import CommandError
from django.urls import reverse

from reviewapp.errors import Refused
from reviewapp.files.sources import File
from reviewapp.imports.kinds import Options
from reviewapp.imports.operations import begin_import
from tests import factories, needs
from tests.commands import command

pytestmark = pytest.mark.django_db


def table(heading, dead, alive):
    rows = [f'P{at},{at + 1},"{dead if at < 2 else alive}"' for at in range(5)]
    return "\n".join([f'id,months,"{heading}"', *rows])


def deaths(content, heading=None, name="OS", **codes):
    mapping = {"times": {name: {"time": "months", "event": heading, **codes}}} if heading else {}
    tally = factories.outcomes(factories.study(cases=0), content, **mapping).outcomes.tallies[name]
    return tally.kept_events, tally.kept


@pytest.mark.parametrize(
    ("heading", "dead", "alive"),
    [
        ("alive", "no", "yes"),
        ("IsAlive", "FALSE", "TRUE"),
        ("Survived?", "0", "1"),
        ("still_living", "N", "Y"),
        ("dead", "1.0", "0.0"),
        ("OS", "1", "0"),
        ("os_event", "1", "0"),
        ("Death status", "yes", "no"),
        ("alive", "Dead", "Alive"),
        ("status", "Expired", "Living"),
        ("status", "DOD", "NED"),
        ("status", "DOC", "AWD"),
        ("status", "Died of other causes", "Alive, no evidence of disease"),
        ("OS_STATUS", "0:DECEASED", "1:LIVING"),
        ("status", "0 - Dead", "1 - Alive"),
        ("Status (0=dead, 1=alive)", "0", "1"),
        ("Status (alive = 1; dead = 2)", "2", "1"),
        ("Dead (0=yes, 1=no)", "0", "1"),
        ("event (1=censored)", "0", "1"),
    ],
)
def test_invariant_10_a_code_is_read_where_the_file_says_what_it_means(heading, dead, alive):
    assert deaths(table(heading, dead, alive), heading) == (2, 5)


@pytest.mark.parametrize(
    ("heading", "dead", "alive"),
    [
        *[
            (heading, "0", "1")
            for heading in (
                *("PUF_VITAL_STATUS", "status", "Vital status", "os_status", "survival"),
                *("mortality", "outcome", "dead_or_alive", "not_dead", "event_free", "CNSR"),
                *("censored", "death_censor", "death_status", "alive_status", "vivant", "dead0"),
            )
        ],
        ("status", "no", "yes"),
        ("OS", "no", "yes"),
        ("dead", "1", "2"),
        ("event", "2", "0"),
        ("status", "D", "A"),
        ("status", "Verstorben", "Alive"),
        ("status", "Dead", "Recurrence"),
    ],
)
def test_invariant_10_an_import_asks_which_code_means_death(heading, dead, alive):
    content = table(heading, dead, alive)
    with pytest.raises(Refused, match=f"{heading}.*dead or alive"):
        deaths(content, heading)
    assert deaths(content, heading, yes=[dead], no=[alive]) == (2, 5)


def test_one_answer_settles_a_pair_and_a_third_code_needs_its_own():
    assert deaths(table("status", "0", "1"), "status", yes=["0"]) == (2, 5)
    assert deaths(table("dead", "0", "1"), "dead", no=["1"]) == (2, 5)
    content = table("dead", "1", "0") + "\nQ,3,9\nR,4,9"
    with pytest.raises(Refused, match="“9” \\(2 rows\\)"):
        deaths(content, "dead")
    assert deaths(content, "dead", unknown=["9"]) == (2, 5)
    with pytest.raises(Refused, match="two meanings"):
        deaths(content, "dead", yes=["1"], no=["1.0"])


def test_freedom_from_an_event_is_not_the_event():
    with pytest.raises(Refused, match="recurrence_free"):
        deaths(table("recurrence_free", "no", "yes"), "recurrence_free", "RFS")
    content = table("DFS_STATUS", "1:Recurred/Progressed", "0:DiseaseFree")
    assert deaths(content, "DFS_STATUS", "DFS") == (2, 5)


def test_dates_of_death_settle_a_status_and_one_date_for_all_does_not():
    def rows(dead, alive):
        return f"A,2020-01-01,2020-02-01,0{dead}\nB,2020-01-01,2020-02-01,1{alive}\n"

    head = "id,Diagnosis date,Last contact,Vital status"
    dated = f"{head},Date of death\n" + rows(",2020-02-01", ",")
    assert deaths(dated + "C,2020-01-01,2020-02-01,1,") == (1, 3)
    for unsure in (f"{head}\n" + rows("", ""), dated.replace("Vital status", "Dead")):
        with pytest.raises(Refused, match="dead or alive"):
            deaths(unsure)


def test_the_command_asks_takes_the_answer_and_says_what_it_read():
    folder = needs.shared("cases/files")
    arguments = ["import_outcomes", "s", folder / "status-0-is-dead.csv"]
    for more in ([], ["--endpoint", "OS=months:PUF_VITAL_STATUS", "--unit", "months"]):
        with pytest.raises(CommandError, match=r"(?s)PUF_VITAL_STATUS.*--yes"):
            command(*arguments, *more)
    (tally,), said = command(*arguments, "--yes", "puf_vital_status=0")
    assert tally["kept_events"] == "6"
    assert "“0” means dead (6 rows); “1” means alive (14 rows)" in said
    with pytest.raises(CommandError, match="No endpoint takes its status from other"):
        command(*arguments, "--yes", "other=0")
    (tally,), said = command("import_outcomes", "t", folder / "column-alive.csv")
    assert tally["kept_events"] == "6"
    assert "“yes” means alive" in said


@pytest.mark.slow
def test_the_page_asks_and_an_answer_stays_with_its_column(client):
    study = factories.study(cases=0)
    client.force_login(actor := factories.member(study, "coordinator"))
    file = File.of("a.csv", b"id,months,status,other\nA,1,0,1\nB,2,1,0\nC,3,1,0")
    begun = begin_import(actor=actor, study=study, kind="outcomes", file=file, options=Options())
    address = reverse("import", args=[study.pk, begun.pk])

    def post(**changes):
        shown = {each.name: each.value() or "" for each in client.get(address).context["form"]}
        return client.post(address, {k: v for k, v in shown.items() if v} | changes, follow=True)

    assert "dead or alive" in begun.problem
    assert "“0” means dead (1 row)" in post(**{"code0-0": "yes"}).text
    assert "“1” means dead (2 rows)" in post(**{"code0-0": "no"}).text
    assert post(**{"time0-event": "other"}).context["summary"] is None
    post(**{"code0-0": "no"})
    assert "is imported" in post(**{"import": ""}).text
    assert "“1” means dead (1 row)" in client.get(reverse("outcomes", args=[study.pk])).text


def test_a_separator_at_the_end_of_each_line_is_no_covariate():
    study = factories.study(cases=0)
    factories.outcomes(study, "id,months,dead,age,\nA,3,1,60,\nB,4,0,70,")
    assert study.outcome_tables.get().headings == ["age"]
