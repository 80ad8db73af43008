from django.urls import include, path

from identities.views import agents, lore, profiles

app_name = "identities"

# These names are reversed with an agent's id, or without one for the shared profile.
profile = [
    path("save/", profiles.save, name="profile-save"),
    path("rows/", profiles.rearrange, name="profile-rows"),
    path("cost/", profiles.cost, name="profile-cost"),
    path("history/", profiles.history, name="profile-history"),
]

lore_book = [
    path("", lore.page, name="lore-book"),
    path("settings/", lore.settings, name="lore-settings"),
    path("download/", lore.download, name="lore-download"),
    path("delete/", lore.delete, name="lore-delete"),
    path("entries/new/", lore.entry, name="lore-entry-new"),
    path("versions/<int:version>/entries/<int:number>/", lore.entry, name="lore-entry"),
    path("versions/<int:version>/entries/<int:number>/delete/", lore.entry_delete, name="lore-entry-delete"),
]

urlpatterns = [
    path("agents/", agents.gallery, name="agents"),
    path("agents/new/", agents.new, name="agent-new"),
    path("agents/starters/<slug:key>/", agents.from_starter, name="starter"),
    path("agents/<uuid:id>/", agents.settings, name="agent"),
    path("agents/<uuid:id>/avatar/", agents.avatar, name="avatar"),
    path("agents/<uuid:id>/choices/", agents.choices, name="agent-choices"),
    path("agents/<uuid:id>/duplicate/", agents.duplicate, name="agent-duplicate"),
    path("agents/<uuid:id>/unpublish/", agents.unpublish, name="agent-unpublish"),
    path("agents/<uuid:id>/delete/", agents.delete, name="agent-delete"),
    path("agents/<uuid:id>/lore/", lore.page, name="lore"),
    path("agents/<uuid:id>/lore/new/", lore.new, name="lore-new"),
    path("agents/<uuid:id>/lore/<uuid:book_id>/", include(lore_book)),
    path("agents/<uuid:id>/share/", profiles.share, name="share"),
    path("agents/<uuid:id>/profile/", profiles.profile, name="profile"),
    path("agents/<uuid:id>/profile/", include(profile)),
    path("profile/", profiles.shared_profile, name="shared-profile"),
    path("profile/", include(profile)),
    path("profile/templates/<uuid:id>/erase/", profiles.erase_template, name="template-erase"),
]
