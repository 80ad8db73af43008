"""The console's pages for roles."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from chat.roles.services import LISTS, choices_for, role_delete
from identities.models import Agent
from multimind.accounts.roles import MEMBER_ID, Role
from multimind.outbound.usage import dollars


class Ticks(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, help_text: Any) -> None:
        super().__init__(None, label=_("Only these"), required=False, help_text=help_text)

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj} ({obj.owner})" if isinstance(obj, Agent) else str(obj)


class RoleForm(forms.ModelForm):
    """Each of the role's lists is a switch for all, and ticks that count while it is off."""

    all_models = forms.BooleanField(label=_("Every model"), required=False)
    only_models = Ticks(_("Of those that were added under Models."))
    all_agents = forms.BooleanField(label=_("Every published agent"), required=False)
    only_agents = Ticks(_("Also in groups. An agent is listed here once its owner has published it."))
    all_tool_servers = forms.BooleanField(label=_("Every tool server"), required=False)
    only_tool_servers = Ticks(_("Of those that were added under Tool servers."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in LISTS:
            ids = getattr(self.instance, name)
            self.initial[f"all_{name}"] = ids is None
            self.initial[f"only_{name}"] = list(choices_for(name).filter(pk__in=ids or ()))
            self.fields[f"only_{name}"].queryset = choices_for(name)  # type: ignore[attr-defined]
        if (budget := self.instance.monthly_budget) is not None:
            self.initial["monthly_budget"] = f"{budget.normalize():f}"

    def save(self, commit: bool = True) -> Role:
        for name in LISTS:
            ticked = [row.pk for row in self.cleaned_data[f"only_{name}"]]
            setattr(self.instance, name, None if self.cleaned_data[f"all_{name}"] else ticked)
        return super().save(commit)


@admin.register(Role)
class RoleAdmin(admin.ModelAdmin):
    form = RoleForm
    list_display = ["__str__", "people", "budget", "web_search", "may_make_agents", "may_publish"]
    actions = None
    fieldsets = [
        (None, {"fields": ["name", "monthly_budget"]}),
        (_("Models"), {"fields": ["all_models", "only_models", "default_model"], "classes": ["all-or-some"]}),
        (_("Published agents"), {"fields": ["all_agents", "only_agents"], "classes": ["all-or-some"]}),
        (_("Their own agents"), {"fields": ["may_make_agents", "may_publish"]}),
        (_("Tool servers"), {"fields": ["all_tool_servers", "only_tool_servers"], "classes": ["all-or-some"]}),
        (_("Web search"), {"fields": ["web_search"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Role]:
        return super().get_queryset(request).annotate(people_count=Count("people")).order_by("created_at")

    def has_delete_permission(self, request: HttpRequest, obj: Role | None = None) -> bool:
        return not (obj and obj.pk == MEMBER_ID)

    def delete_model(self, request: HttpRequest, obj: Role) -> None:
        role_delete(role=obj)

    @admin.display(description=_("people"), ordering="people_count")
    def people(self, role: Any) -> int:
        return role.people_count

    @admin.display(description=_("Monthly budget"), ordering="monthly_budget")
    def budget(self, role: Role) -> str | None:
        return None if role.monthly_budget is None else dollars(role.monthly_budget)
