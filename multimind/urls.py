from django.contrib import admin
from django.urls import include, path

APPS = ["multimind.accounts", "multimind.privacy", "identities", "memory", "chat"]

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/v1/", include(([path("", include(f"{app}.api.urls")) for app in APPS], "api"))),
    *(path("", include(f"{app}.urls")) for app in [*APPS, "multimind.runtime"]),
]
