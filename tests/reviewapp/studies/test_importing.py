import datetime

import pytest
from django.core.exceptions import PermissionDenied

from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder
from reviewapp.studies.importing import import_reports
from reviewapp.studies.models import Report
from tests import factories
from tests.factories import upload

pytestmark = pytest.mark.django_db
FILE = "case_id,kind,text\n1,pathology,first\n1,Consult note,second\n2,pathology,third\n"


@pytest.fixture
def study():
    return factories.study(cases=0)


def counts(result):
    return result.new, result.unchanged, result.changed


def current(field="text"):
    return sorted(Report.objects.filter(is_current=True).values_list(field, flat=True))


def test_a_file_uploaded_twice_and_then_changed_doubles_nothing(study):
    assert counts(upload(study, FILE)) == (3, 0, 0)
    assert counts(upload(study, FILE)) == (0, 3, 0)
    assert counts(upload(study, FILE.replace("third", "amended"), if_unsure="replace")) == (0, 2, 1)
    assert study.cases.count() == 2
    assert current() == ["amended", "first", "second"]
    assert current("kind") == ["consultation", "pathology", "pathology"]


def test_invariant_3_a_changed_report_is_a_new_version_and_a_run_keeps_the_old(study):
    upload(study, "case_id,text\n1,Perineural invasion: present.")
    run = factories.run(study, finish=False)
    upload(study, "case_id,text\n1,Perineural invasion: absent.", if_unsure="replace")
    factories.work()
    run_case = run.cases.get()
    assert run_case.values.get(field="perineural_invasion").text == "present"
    assert run_case.reports.get().version == 1
    assert Report.objects.get(is_current=True).version == 2


def test_a_case_can_have_several_reports_of_a_kind(study):
    upload(study, "case_id,text\n1,biopsy")
    assert counts(upload(study, "case_id,text\n1,biopsy\n1,resection\n1,biopsy")) == (1, 2, 0)
    assert counts(upload(study, "case_id,text,date\n1,recurrence,2021-01-02")) == (1, 0, 0)
    assert current() == ["biopsy", "recurrence", "resection"]


def test_adding_dates_to_known_reports_doubles_none(study):
    upload(study, "case_id,text\n1,biopsy")
    assert counts(upload(study, "case_id,text,date\n1,biopsy,2020-01-02")) == (0, 0, 1)
    assert counts(upload(study, "case_id,text\n1,biopsy")) == (0, 1, 0)
    assert current("date") == [datetime.date(2020, 1, 2)]


def test_ids_that_look_alike_stay_apart(study):
    ids = ["001017", "1017", "100000", "12E3", "NA"]
    upload(study, "case_id,text\n" + "\n".join(f"{each},text" for each in ids))
    assert sorted(study.cases.values_list("identifier", flat=True)) == sorted(ids)


def test_invariant_2_a_bad_row_is_named_and_the_rest_go_in(study):
    result = upload(
        study,
        'case_id,text,date\n1," \n ",\n,no id,\n3,text,2019-02-30\n4,text,May 2019\n5,kept,\n',
    )
    assert [(row.place, row.case_id, row.cause) for row in result.set_aside] == [
        ("row 2", "1", "the report is blank"),
        ("row 3", "", "it has no case id"),
        ("row 4", "3", "“2019-02-30” is not a whole, possible date"),
        ("row 5", "4", "“May 2019” is not a whole, possible date"),
    ]
    assert [case.identifier for case in study.cases.all()] == ["5"]


@pytest.mark.parametrize(
    ("other", "order", "month"),
    [
        ("25/04/2019", None, 4),
        ("04/25/2019", None, 3),
        ("5 Jan 2019", DateOrder.DAY_FIRST, 4),
        ("2019-01-05", DateOrder.MONTH_FIRST, 3),
    ],
)
def test_the_order_of_a_date_is_settled_by_the_file_or_the_user(study, other, order, month):
    upload(study, f"case_id,text,date\n1,a,03/04/2019\n2,b,{other}", date_order=order)
    assert Report.objects.get(text="a").date.month == month
    assert Report.objects.get(text="b").date.day in (5, 25)


@pytest.mark.parametrize("others", ["", "2,b,25/04/2019\n3,c,04/25/2019"])
def test_an_ambiguous_date_order_refuses_the_whole_file(study, others):
    with pytest.raises(Refused, match="03/04/2019"):
        upload(study, f"case_id,text,date\n1,a,03/04/2019\n{others}")
    assert not study.cases.exists()


def test_two_index_dates_for_a_case_refuse_the_whole_file(study):
    with pytest.raises(Refused, match="two different index dates"):
        upload(study, "case_id,text,index_date\n1,a,2019-01-01\n1,b,2019-01-02")
    assert not study.cases.exists()


def test_only_a_coordinator_imports(study):
    with pytest.raises(PermissionDenied):
        import_reports(actor=factories.member(study, "analyst", "reviewer"), study=study, rows=[])
