from django.conf import settings
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path

from reviewapp.web.accounts import administration, idle, tokens, views

urlpatterns: list[URLPattern | URLResolver] = [
    path("setup/", views.setup, name="setup"),
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("invitation/<path:secret>/", views.invitation, name="invitation"),
    path("password/", views.ChangePassword.as_view(), name="password"),
    path("accounts/", administration.accounts, name="accounts"),
    path("accounts/<int:user_id>/", administration.account, name="account"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("still-here/", idle.still_here, name="still_here"),
    path("signed-in-again/", idle.signed_in_again, name="signed_in_again"),
]
if settings.OIDC_ISSUER:
    urlpatterns += [path("sign-in/hospital/", include("reviewapp.web.accounts.oidc"))]
