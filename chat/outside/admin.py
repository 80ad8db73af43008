"""The console's pages for tool servers and web search."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.debug import sensitive_post_parameters

from chat.outside.models import ToolServer, WebSearch
from chat.outside.servers import administration, connections
from chat.outside.web import search_test
from multimind.accounts.http import SignedInRequest
from multimind.text import excerpt
from multimind.web.console import SingleRowAdmin, TestableAdmin


class ToolServerForm(forms.ModelForm):
    hidden_tools = forms.MultipleChoiceField(
        label=_("Hidden tools"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Tick those that no agent may use. A test brings this list up to date."),
    )
    client_secret = forms.CharField(
        label=_("Client secret"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("It is stored encrypted. Leave empty to keep the present one."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        server = self.instance
        about = dict.fromkeys(server.hidden_tools, "") | {tool["name"]: tool["description"] for tool in server.tools}
        self.fields["hidden_tools"].choices = [  # type: ignore[attr-defined]
            (name, format_html('<code>{}</code> <span class="quiet">{}</span>', name, excerpt(text, [], 160)))
            for name, text in sorted(about.items())
        ]

    def clean(self) -> None:
        super().clean()
        self.instance.name = self.cleaned_data.get("name", self.instance.name)
        administration.check_server(self.instance)


@admin.register(ToolServer)
@method_decorator(sensitive_post_parameters("client_secret"), name="changeform_view")
class ToolServerAdmin(TestableAdmin):
    form = ToolServerForm
    list_display = ["name", "address", "is_local", "tool_count"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ToolServer]:
        return connections.servers()

    def get_readonly_fields(self, request: HttpRequest, obj: ToolServer | None = None) -> list[str]:
        return ["name", "address"] if obj and obj.command else []

    def get_fieldsets(self, request: HttpRequest, obj: ToolServer | None = None) -> Any:
        tools = ["hidden_tools"] if obj and (obj.tools or obj.hidden_tools) else []
        if obj and obj.command:
            return [(None, {"fields": ["name", "address", "is_local", *tools]})]
        sign_in = {
            "fields": ["oauth_issuer", "oauth_client_id", "client_secret"],
            "classes": ["collapse"],
            "description": _("Only for a server whose sign-in lets no site register itself."),
        }
        return [(None, {"fields": ["name", "url", "is_local", "oauth_scopes", *tools]}), (_("OAuth client"), sign_in)]

    def save_model(self, request: HttpRequest, obj: ToolServer, form: Any, change: bool) -> None:
        administration.server_save(server=obj, client_secret=form.cleaned_data.get("client_secret") or None)

    def response_post_save_add(self, request: HttpRequest, obj: ToolServer) -> Any:
        messages.info(
            request, _("Test it to see its tools. Each person then switches it on, on an agent's Tools page.")
        )
        return redirect("admin:outside_toolserver_change", obj.pk)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Lists only the servers. Whose connections go with them is not for an administrator to see."""
        return [str(server) for server in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []

    def test(self, request: SignedInRequest, row: ToolServer) -> None:
        count = len(administration.server_test(by=request.user, server=row).tools)
        text = ngettext("It works, and has %(count)d tool.", "It works, and has %(count)d tools.", count)
        messages.success(request, text % {"count": count})

    @admin.display(description=_("address"))
    def address(self, server: ToolServer) -> str:
        return server.url or str(_("A command in the operator's configuration"))

    @admin.display(description=_("tools"))
    def tool_count(self, server: ToolServer) -> int:
        return len(server.tools)


@admin.register(WebSearch)
class WebSearchAdmin(SingleRowAdmin, TestableAdmin):
    def test(self, request: SignedInRequest, row: WebSearch) -> None:
        count = search_test()
        text = ngettext("It works, and gave %(count)d result.", "It works, and gave %(count)d results.", count)
        messages.success(request, text % {"count": count})
