from django.urls import include, path

from identities.api import agents, profiles

profile = [
    path("", profiles.OneProfile.as_view()),
    path("versions/", profiles.Versions.as_view()),
    path("versions/<int:number>/restore/", profiles.Restore.as_view()),
]

urlpatterns = [
    path("agents/", agents.Agents.as_view(), name="agents"),
    path("agents/<uuid:id>/", agents.OneAgent.as_view(), name="agent"),
    path("agents/<uuid:id>/avatar/", agents.AgentAvatar.as_view(), name="avatar"),
    path("agents/<uuid:id>/choices/", agents.Choices.as_view(), name="agent-choices"),
    path("agents/<uuid:id>/duplicate/", agents.Duplicate.as_view(), name="agent-duplicate"),
    path("agents/<uuid:id>/profile/", include(profile)),
    path("profile/", include(profile)),
    path("starters/", agents.Starters.as_view(), name="starters"),
    path("starters/<slug:key>/", agents.FromStarter.as_view(), name="starter"),
]
