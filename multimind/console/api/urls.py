from rest_framework.routers import SimpleRouter

from multimind.console.api import upkeep, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/providers", views.Providers, "admin-provider")
router.register("admin/models", views.ChatModels, "admin-model")

urlpatterns = [*router.urls, *views.OperationRoutes.under("admin/"), *upkeep.UpkeepRoutes.under("admin/")]
