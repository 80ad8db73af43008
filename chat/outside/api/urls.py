from django.urls import path
from rest_framework.routers import SimpleRouter

from chat.outside.api import administration, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/tool-servers", administration.ToolServers, "admin-tool-server")

urlpatterns = [
    *router.urls,
    path("admin/web-search/", administration.WebSearchSettings.as_view(), name="admin-web-search"),
    path("admin/web-search/test/", administration.WebSearchTest.as_view(), name="admin-web-search-test"),
    path("agents/<uuid:id>/tool-servers/", views.Connections.as_view(), name="tool-servers"),
    path("agents/<uuid:id>/tool-servers/<uuid:server_id>/", views.OneConnection.as_view(), name="tool-server"),
    path("agents/<uuid:id>/tool-servers/<uuid:server_id>/sign-in/", views.SignIn.as_view(), name="tool-server-sign-in"),
    path("keys/<uuid:id>/reads/", views.KeyReads.as_view(), name="key-reads"),
    path("told/", views.Told.as_view(), name="told"),
]
