from rest_framework.routers import SimpleRouter

from identities.api import agents, deletion_queue, deletions, lore, moderation, profiles, sharing, templates

router = SimpleRouter(use_regex_path=False)
router.register("admin/deletion-requests", deletion_queue.DeletionQueue, "admin-deletion-request")

urlpatterns = [
    *agents.AgentRoutes.under(),
    *agents.AvatarRoutes.under("agents/<uuid:id>/avatar/"),
    *lore.LoreRoutes.under("agents/<uuid:id>/lore/"),
    *profiles.ProfileRoutes.under("agents/<uuid:id>/profile/"),
    *profiles.ProfileRoutes.under("profile/"),
    *sharing.SharingRoutes.under("profile/sharing/"),
    *templates.TemplateRoutes.under(),
    *deletions.DeletionRoutes.under("deletion-requests/"),
    *deletions.DeletionPreviewRoutes.under("deletion-requests/"),
    *deletions.DeletionStatusRoutes.under("deletion-requests/"),
    *moderation.ModerationRoutes.under("admin/agents/"),
    *router.urls,
]
