from django.urls import path
from rest_framework.routers import SimpleRouter

from multimind.console.api import upkeep, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/providers", views.Providers, "admin-provider")
router.register("admin/models", views.ChatModels, "admin-model")
router.register("admin/jobs", views.Jobs, "admin-jobs")

urlpatterns = [
    *router.urls,
    path("admin/concerns/", views.Concerns.as_view(), name="admin-concerns"),
    path("admin/usage/", views.UsageTotals.as_view(), name="admin-usage"),
    path("admin/schedule/", upkeep.OneSchedule.as_view(), name="admin-schedule"),
    path("admin/scrubs/", upkeep.Scrubs.as_view(), name="admin-scrubs"),
    path("admin/backups/", upkeep.Backups.as_view(), name="admin-backups"),
    path("admin/audit-log/", views.AuditLog.as_view(), name="admin-audit-log"),
]
