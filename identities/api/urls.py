from rest_framework.routers import SimpleRouter

from identities.api import agents, deletions, lore, profiles

router = SimpleRouter(use_regex_path=False)
router.register("admin/deletion-requests", deletions.DeletionQueue, "admin-deletion-request")

urlpatterns = [
    *agents.AgentRoutes.under(),
    *agents.AvatarRoutes.under("agents/<uuid:id>/avatar/"),
    *lore.LoreRoutes.under("agents/<uuid:id>/lore/"),
    *profiles.ProfileRoutes.under("agents/<uuid:id>/profile/"),
    *profiles.ProfileRoutes.under("profile/"),
    *profiles.SharingRoutes.under("profile/sharing/"),
    *profiles.TemplateRoutes.under(),
    *deletions.DeletionRoutes.under("deletion-requests/"),
    *deletions.DeletionPreviewRoutes.under("deletion-requests/"),
    *deletions.DeletionStatusRoutes.under("deletion-requests/"),
    *agents.ModerationRoutes.under("admin/agents/"),
    *router.urls,
]
