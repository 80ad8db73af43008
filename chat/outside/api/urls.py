from django.urls import path
from rest_framework.routers import SimpleRouter

from chat.outside.api import administration, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/tool-servers", administration.ToolServers, "admin-tool-server")

urlpatterns = [
    *router.urls,
    path("admin/web-search/", administration.WebSearchSettings.as_view(), name="admin-web-search"),
    *administration.WebSearchRoutes.under("admin/web-search/"),
    *views.ConnectionRoutes.under("agents/<uuid:id>/tool-servers/"),
    *views.ToldRoutes.under(),
]
