from django.urls import path
from rest_framework.routers import SimpleRouter

from multimind.accounts.api import administration, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/people", administration.People, "admin-person")
router.register("admin/invitations", administration.Invitations, "admin-invitation")
router.register("admin/openid-providers", administration.OpenIDProviders, "admin-openid-provider")

urlpatterns = [
    path("me/", views.Me.as_view(), name="me"),
    path("keys/", views.Keys.as_view(), name="keys"),
    path("keys/<uuid:id>/", views.Key.as_view(), name="key"),
    path("devices/", views.Devices.as_view(), name="devices"),
    path("devices/<int:id>/", views.Device.as_view(), name="device"),
    path("admin/policy/", administration.Policy.as_view(), name="admin-policy"),
    *router.urls,
]
