from django.urls import URLPattern, URLResolver, include, path

from reviewapp.web import health
from reviewapp.web.analyses.report import study_report
from reviewapp.web.privacy import views as privacy
from reviewapp.web.rounds import practice
from reviewapp.web.waiting import waiting

handler403 = "reviewapp.web.refusals.not_allowed"
handler404 = "reviewapp.web.refusals.not_found"

within_a_study: list[URLPattern | URLResolver] = [
    path("cases/", include("reviewapp.web.reports.urls")),
    path("cases/<int:case_id>/erase/", privacy.erase, name="erase_case"),
    path("cases/erasures/", privacy.erasures, name="erasures"),
    path("schema/", include("reviewapp.web.schemas.urls")),
    path("import/", include("reviewapp.web.imports.urls")),
    path("runs/", include("reviewapp.web.runs.urls")),
    path("runs/<int:run_id>/rules/", include("reviewapp.web.rules.urls")),
    path("dataset/", include("reviewapp.web.datasets.urls")),
    path("dataset/", include("reviewapp.web.versions.urls")),
    path("dataset/checking/", include("reviewapp.web.checking.urls")),
    path("rounds/", include("reviewapp.web.rounds.urls")),
    path("rounds/<int:round_id>/results/", include("reviewapp.web.results.urls")),
    path("rounds/<int:round_id>/disputes/", include("reviewapp.web.adjudication.urls")),
    path("references/", include("reviewapp.web.references.urls")),
    path("benchmarks/", include("reviewapp.web.benchmarking.urls")),
    path("stability/", include("reviewapp.web.experiments.urls")),
    path("cohort/", include("reviewapp.web.cohorts.urls")),
    path("survival/", include("reviewapp.web.survival.urls")),
    path("analyses/", include("reviewapp.web.analyses.urls")),
    path("study-report/", study_report, name="study_report"),
    path("waiting/<slug:token>/", waiting, name="waiting"),
]

urlpatterns = [
    path("", include("reviewapp.web.accounts.urls")),
    path("", include("reviewapp.web.studies.urls")),
    path("studies/<int:study_id>/", include(within_a_study)),
    path("review/", include("reviewapp.web.review.urls")),
    path("practice/<int:seat_id>/", practice.feedback, name="practice_feedback"),
    path("audit/", privacy.audit, name="audit"),
    path("health/", health.health, name="health"),
    path("health/alive/", health.alive, name="alive"),
    path("api/", include("reviewapp.api.urls")),
]

handler400 = "reviewapp.web.failures.bad_request"
handler500 = "reviewapp.web.failures.server_error"
