from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path

from multimind import reference
from multimind.runtime.views import healthz, metrics
from multimind.web import views

PAGES = [
    "multimind.accounts",
    "multimind.outbound",
    "chat.outside",
    "chat.privacy",
    "identities",
    "memory",
    "chat",
]
APIS = [
    "chat.api.urls",  # first, since Django tries the patterns in order
    "multimind.accounts.api.urls",
    "multimind.privacy.api",
    "multimind.llm.api",
    "multimind.outbound.api",
    "multimind.console.api.urls",
    "identities.api.urls",
    "memory.api.urls",
    "chat.outside.api",
    "chat.roles.api",
]

api: list[URLPattern | URLResolver] = [
    *(path("", include(routes)) for routes in APIS),
    path("schema/", reference.schema, name="schema"),
]

urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("v1/", include("chat.completions.urls")),
    path("api/docs/", reference.page, name="api-docs"),
    path("manifest.webmanifest", views.manifest, name="manifest"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("admin/", admin.site.urls),
    *(path("", include(f"{app}.urls")) for app in PAGES),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
