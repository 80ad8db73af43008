from django.urls import path
from rest_framework.routers import SimpleRouter

from multimind.privacy.api import administration, views

router = SimpleRouter(use_regex_path=False)
router.register("admin/deletion-requests", administration.DeletionQueue, "admin-deletion-request")

urlpatterns = [
    path("forgetting/", views.Forget.as_view(), name="forget"),
    path("forgetting/search/", views.Search.as_view(), name="forgetting-search"),
    path("forgetting/check/", views.Check.as_view(), name="forgetting-check"),
    path("forgetting/preview/", views.Preview.as_view(), name="forgetting-preview"),
    path("receipts/", views.Receipts.as_view(), name="receipts"),
    path("export/", views.Export.as_view(), name="export"),
    path("deletion-requests/", views.DeletionRequests.as_view(), name="deletion-requests"),
    path("deletion-requests/preview/", views.DeletionPreview.as_view(), name="deletion-preview"),
    path("deletion-requests/<uuid:id>/", views.OneDeletionRequest.as_view(), name="deletion-request"),
    path("deletion-requests/<uuid:id>/cancel/", views.CancelDeletion.as_view(), name="deletion-cancel"),
    *router.urls,
]
