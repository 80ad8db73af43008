from django.urls import include, path

from multimind.accounts import views

pages = [
    path("join/<slug:token>/", views.join, name="join"),
]

# allauth finds its own pages by names outside any namespace.
urlpatterns = [
    path("", include((pages, "accounts"))),
    path("accounts/", include("allauth.urls")),
]
