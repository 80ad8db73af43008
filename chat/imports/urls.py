from django.urls import path

from chat.imports import views

urlpatterns = [
    path("imports/", views.imports, name="imports"),
    path("imports/<uuid:id>/", views.progress, name="import"),
    path("imports/<uuid:id>/undo/", views.undo, name="import-undo"),
    path("downloads/identities/", views.identities_download, name="identities-download"),
    path("downloads/agents/<uuid:id>/<slug:format>/", views.agent_download, name="agent-download"),
]
