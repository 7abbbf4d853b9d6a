from django.urls import path

from reviewapp.web.review import actions, views

urlpatterns = [
    path("<int:seat_id>/", views.queue, name="queue"),
    path("cases/<int:assignment_id>/", views.review, name="review"),
    path("cases/<int:assignment_id>/stored/", actions.stored, name="stored_verdicts"),
    path("cases/<int:assignment_id>/answers/", actions.answer, name="give_answers"),
    path("cases/<int:assignment_id>/put-aside/", actions.put_aside, name="put_aside"),
    path("cases/<int:assignment_id>/submit/", actions.submit, name="submit_case"),
    path("verdicts/<int:verdict_id>/", actions.save, name="save_verdict"),
    path("verdicts/<int:verdict_id>/draft/", actions.draft, name="draft_answer"),
]
