from django.urls import path
from rest_framework.routers import SimpleRouter

from multimind.console.api import views

router = SimpleRouter(use_regex_path=False)
router.register("admin/providers", views.Providers, "admin-provider")
router.register("admin/models", views.ChatModels, "admin-model")
router.register("admin/jobs", views.Jobs, "admin-jobs")

urlpatterns = [
    *router.urls,
    path("admin/concerns/", views.Concerns.as_view(), name="admin-concerns"),
    path("admin/usage/", views.UsageTotals.as_view(), name="admin-usage"),
    path("admin/audit-log/", views.AuditLog.as_view(), name="admin-audit-log"),
]
