"""The console's queue of deletion requests."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.timesince import timesince
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import SitePolicy, User
from multimind.privacy import administration
from multimind.privacy.models import DeletionRequest, Level
from multimind.web.console import console_page, reporting
from multimind.web.forms import errors_on


class OnBehalfForm(forms.Form):
    """Files a request for someone. It offers no single agent, because the console hides whom people talk to."""

    person = forms.ModelChoiceField(User.objects.order_by("username"), label=_("Person"))
    scope = forms.ChoiceField(label=_("Erase"), choices=[(s.value, s.label) for s in (Level.MEMORY, Level.ACCOUNT)])
    confirm = forms.CharField(label=_("Their username, to confirm"))

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["confirm"] != self.cleaned_data["person"].username:
            self.add_error("confirm", _("Type that person's username to confirm."))


@admin.register(DeletionRequest)
class DeletionRequestAdmin(admin.ModelAdmin):
    list_display = ["__str__", "person", "status", "age", "due_at", "by_administrator"]
    list_filter = ["status", "scope"]
    fields = ["person", "scope", "status", "by_administrator", "age", "due_at", "shown_receipt"]
    actions = ["retry", "cancel"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[DeletionRequest]:
        return administration.queue()

    def get_view_on_site_url(self, obj: Any = None) -> None:
        """Offers no link, because the status page is the person's own."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": _("Deletion requests")})

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = OnBehalfForm(request.POST or None)
        if form.is_valid():
            with errors_on(form):
                user, scope = form.cleaned_data["person"], Level(form.cleaned_data["scope"])
                administration.request_file(by=cast(User, request.user), user=user, scope=scope)
                messages.success(request, _("The request is filed."))
                return redirect("admin:privacy_deletionrequest_changelist")
        context = {"title": _("File a deletion request"), "form": form, "grace_days": SitePolicy.current().grace_days}
        return console_page(request, "admin/privacy/on_behalf.html", **context)

    @admin.display(description=_("person"), ordering="username")
    def person(self, deletion: Any) -> str:
        return deletion.username or gettext("(erased)")

    @admin.display(description=_("age"), ordering="-created_at")
    def age(self, deletion: DeletionRequest) -> str:
        return timesince(deletion.created_at)

    @admin.display(description=_("receipt"))
    def shown_receipt(self, deletion: DeletionRequest) -> str:
        return render_to_string("admin/privacy/_receipt.html", {"erasure": deletion.erasure})

    @admin.action(description=_("Try again now"), permissions=["add"])
    def retry(self, request: SignedInRequest, chosen: QuerySet[DeletionRequest]) -> None:
        for each in chosen:
            with reporting(request, each, _("Started again.")):
                administration.request_retry(by=request.user, request=each)

    @admin.action(description=_("Cancel, and unlock the account"), permissions=["add"])
    def cancel(self, request: SignedInRequest, chosen: QuerySet[DeletionRequest]) -> None:
        for each in chosen:
            with reporting(request, each, _("Cancelled.")):
                administration.request_cancel(by=request.user, request=each)
