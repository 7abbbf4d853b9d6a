from django.urls import path

from reviewapp.web.checking import screen, views

urlpatterns = [
    path("", views.checking, name="checking"),
    path("risks/", views.risks, name="checking_risks"),
    path("take-back/<int:user_id>/", views.take_back, name="take_back_checks"),
    path("queue/", screen.queue, name="checking_queue"),
    path("cases/<int:allotment_id>/", screen.case, name="check_case"),
    path("cases/<int:allotment_id>/stored/", screen.stored, name="stored_checks"),
    path("cases/<int:allotment_id>/put-aside/", screen.put_aside, name="put_checks_aside"),
    path("cases/<int:allotment_id>/submit/", screen.submit, name="submit_checks"),
    path("values/<int:check_id>/", screen.save, name="save_check"),
]
