from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path

from multimind import reference
from multimind.web import views

PAGES = [
    "multimind.accounts",
    "multimind.outbound",
    "chat.privacy",
    "multimind.runtime",
    "identities",
    "memory",
    "chat",
]
APIS = [
    "multimind.accounts.api.urls",
    "multimind.privacy.api",
    "multimind.llm.api.urls",
    "multimind.outbound.api.urls",
    "multimind.console.api.urls",
    "identities.api.urls",
    "memory.api.urls",
    "chat.api.urls",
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
    path("", include("chat.outside.urls")),
    path("admin/", admin.site.urls),
    *(path("", include(f"{app}.urls")) for app in PAGES),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
