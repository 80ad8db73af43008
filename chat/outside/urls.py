from django.urls import path, re_path

from chat.outside import views
from chat.outside.api import MemoryServer

app_name = "outside"

urlpatterns = [
    path("agents/<uuid:id>/tools/", views.tools, name="tools"),
    path("agents/<uuid:id>/tool-servers/<uuid:server_id>/", views.connect, name="connect"),
    path("tool-servers/signed-in/<slug:issuer>/", views.signed_in, name="signed-in"),
    path("chat/<uuid:id>/web-search/", views.web_search, name="web-search"),
    path("privacy/told/", views.told, name="told"),
    re_path(r"^mcp/?$", MemoryServer.as_view(), name="mcp"),
]
