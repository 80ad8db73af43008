"""Django's admin, as MultiMind's console."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _

# Django builds the site while apps are loading, so what needs models is imported inside the methods.


class Console(admin.AdminSite):
    site_header = site_title = _("MultiMind console")
    index_title = _("Overview")

    def get_urls(self) -> list[Any]:
        from multimind.console import upkeep, views

        return [
            path("usage/", self.admin_view(views.usage_page), name="usage"),
            path("jobs/", self.admin_view(views.jobs_page), name="jobs"),
            path("jobs/retry/", self.admin_view(views.jobs_retry), name="jobs_retry"),
            path("jobs/discard/", self.admin_view(views.jobs_discard), name="jobs_discard"),
            path("upkeep/", self.admin_view(upkeep.page), name="upkeep"),
            path("upkeep/scrub/", self.admin_view(upkeep.scrub_start), name="upkeep_scrub"),
            path("upkeep/backup/", self.admin_view(upkeep.backup_start), name="upkeep_backup"),
            *super().get_urls(),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Lists our own pages beside the audit log, after everything else."""
        sections = super().get_app_list(request, app_label)
        pages = [
            (_("Usage"), "usage"),
            (_("Jobs"), "jobs"),
            (_("Scrubs and backups"), "upkeep"),
            (_("Audit log"), "admin_logentry_changelist"),
        ]
        for section in sections:
            if section["app_label"] == "admin":
                section["name"] = _("Operations")
                section["models"] = [
                    {"name": name, "object_name": page, "admin_url": reverse(f"admin:{page}"), "view_only": True}
                    for name, page in pages
                ]
        return sorted(sections, key=lambda section: section["app_label"] == "admin")

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        from multimind.console.overview import overview

        return super().index(request, {"overview": overview()})

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Sends to the site's own sign-in, since the admin's would skip the second factor and the limit on attempts."""
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise PermissionDenied(_("Only administrators can open the console."))
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")
