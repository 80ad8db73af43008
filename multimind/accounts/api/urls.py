from django.urls import path

from multimind.accounts.api import views

urlpatterns = [
    path("me/", views.Me.as_view(), name="me"),
    path("keys/", views.Keys.as_view(), name="keys"),
    path("keys/<uuid:id>/", views.Key.as_view(), name="key"),
]
