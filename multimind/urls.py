from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from multimind import assets, views

PAGES = ["multimind.accounts", "multimind.privacy", "multimind.runtime", "identities", "memory", "chat"]
APIS = ["multimind.accounts", "multimind.privacy", "multimind.llm", "multimind.console", "identities", "memory", "chat"]

api = [
    *(path("", include(f"{app}.api.urls")) for app in APIS),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
]

urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("static/<path:name>", assets.serve),
    path("manifest.webmanifest", views.manifest, name="manifest"),
    # The admin's own form would bypass the second factor and the sign-in limits.
    path("admin/login/", secure_admin_login(admin.site.login)),
    path("admin/", admin.site.urls),
    *(path("", include(f"{app}.urls")) for app in PAGES),
]

handler404 = views.not_found
handler500 = views.server_error
