from django.urls import path
from rest_framework.routers import SimpleRouter

from multimind.accounts.api import administration, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/people", administration.People, "admin-person")
router.register("admin/invitations", administration.Invitations, "admin-invitation")
router.register("admin/openid-providers", administration.OpenIDProviders, "admin-openid-provider")

urlpatterns = [
    *views.AccountRoutes.under(),
    path("admin/policy/", administration.Policy.as_view(), name="admin-policy"),
    *router.urls,
]
