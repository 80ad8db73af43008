"""The pages for providers and models, and which of the libraries' models have one."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.debug import sensitive_post_parameters
from procrastinate.contrib.django.models import ProcrastinateJob

from multimind.accounts.http import SignedInRequest
from multimind.console.audit import AuditAdmin
from multimind.llm import providers
from multimind.llm.errors import ModelError
from multimind.llm.models import ChatModel, Provider, validate_base_url
from multimind.llm.prices import UNKNOWN
from multimind.llm.servers import PRESETS
from multimind.outbound.usage import dollars
from multimind.web.console import TestableAdmin, console_page

admin.site.register(LogEntry, AuditAdmin)
# Its page shows each job's arguments, and its retry fails when a twin is waiting. The Jobs page replaces it.
admin.site.unregister(ProcrastinateJob)


class ProviderForm(forms.ModelForm):
    api_key = forms.CharField(
        label=_("Key"),
        required=False,
        max_length=providers.MAX_KEY_LENGTH,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("It is stored encrypted and never shown again. Leave this empty to keep a saved key."),
    )
    remove_key = forms.BooleanField(label=_("Remove the saved key"), required=False)

    @property
    def new_key(self) -> str | None:
        return self.cleaned_data.get("api_key") or ("" if self.cleaned_data.get("remove_key") else None)

    def clean_base_url(self) -> str:
        validate_base_url(self.cleaned_data["base_url"])
        return self.cleaned_data["base_url"]

    def clean(self) -> None:
        super().clean()
        if base_url := self.cleaned_data.get("base_url"):
            providers.check_key(provider=self.instance, base_url=base_url, api_key=self.new_key)


def report(request: HttpRequest, verdict: providers.Verdict) -> None:
    level = messages.WARNING if False in (verdict.tools, verdict.json, verdict.facts) else messages.SUCCESS
    messages.add_message(request, level if verdict.ok else messages.ERROR, verdict.detail)


@admin.register(Provider)
class ProviderAdmin(TestableAdmin):
    form = ProviderForm
    change_form_template = "admin/llm/provider/change_form.html"
    list_display = ["name", "base_url", "is_local", "has_key", "model_count"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        return super().get_queryset(request).annotate(model_count=Count("chat_models")).order_by("name")

    def get_fieldsets(self, request: HttpRequest, obj: Provider | None = None) -> Any:
        key = ["api_key", "remove_key"] if obj and obj.sealed_key else ["api_key"]
        quirks = ["length_parameter", "json_mode", "needs_reasoning_back"]
        return [
            (None, {"fields": ["name", "base_url", *key, "is_local"]}),
            (_("Dictation and reading aloud"), {"fields": ["transcription_model", "speech_model", "speech_voice"]}),
            (_("Compatibility"), {"fields": quirks, "classes": ["collapse"]}),
        ]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        preset = PRESETS.get(request.GET.get("preset", ""))
        return asdict(preset) if preset else {}

    @method_decorator(sensitive_post_parameters("api_key"))
    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        return super().changeform_view(request, object_id, form_url, {"presets": PRESETS})

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        providers.provider_save(provider=obj, api_key=form.new_key)

    def response_post_save_add(self, request: HttpRequest, obj: Provider) -> Any:
        return redirect("admin:llm_provider_models", obj.pk)

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.models_view)
        return [path("<str:pk>/models/", view, name="llm_provider_models"), *super().get_urls()]

    def test(self, request: HttpRequest, row: Provider) -> None:
        report(request, providers.provider_test(provider=row))

    def models_view(self, request: HttpRequest, pk: str) -> HttpResponse:
        provider = self.changeable(request, pk)
        try:
            listings, problem = providers.provider_listings(provider=provider), ""
        except ModelError as error:
            listings, problem = [], providers.diagnosis(error)
        if chosen := [listing for listing in listings if listing.name in request.POST.getlist("model")]:
            added = providers.models_add(provider=provider, listings=chosen)
            for model in added:
                self.log_addition(request, model, [{"added": {}}])
            text = ngettext("%(count)d model was added.", "%(count)d models were added.", len(added))
            messages.success(request, text % {"count": len(added)})
            return redirect("admin:llm_chatmodel_changelist")
        return console_page(
            request,
            "admin/llm/provider/models.html",
            title=_("Choose models from %(provider)s") % {"provider": provider},
            provider=provider,
            listings=listings,
            problem=problem,
            known=set(provider.chat_models.values_list("name", flat=True)),
        )

    @admin.display(description=_("key saved"), boolean=True)
    def has_key(self, provider: Provider) -> bool:
        return bool(provider.sealed_key)

    @admin.display(description=_("models"), ordering="model_count")
    def model_count(self, provider: Any) -> int:
        return provider.model_count


@admin.register(ChatModel)
class ChatModelAdmin(admin.ModelAdmin):
    list_display = [
        "name",
        "provider",
        "price",
        "is_default",
        "for_background",
        "enabled",
        "reads_facts",
        "context_tokens",
    ]
    readonly_fields = ["reads_facts"]
    list_filter = ["provider", "enabled"]
    list_select_related = ["provider"]
    search_fields = ["name"]
    actions = ["make_default", "update_prices", "test"]
    fieldsets = [
        (None, {"fields": ["provider", "name", "enabled", "is_default", "for_background"]}),
        (
            _("Prices"),
            {
                "fields": ["input_price", "cached_price", "output_price"],
                "description": _("In US dollars for a million tokens. A model without prices counts as free."),
            },
        ),
        (
            _("Abilities"),
            {
                "fields": [
                    "context_tokens",
                    "reply_tokens",
                    "temperature",
                    "reasoning_effort",
                    "supports_tools",
                    "reads_facts",
                    "sees_pictures",
                    "forwarded",
                ]
            },
        ),
    ]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        first = not ChatModel.objects.filter(is_default=True).exists()
        return {"is_default": first, **super().get_changeform_initial_data(request)}

    def save_model(self, request: HttpRequest, obj: ChatModel, form: Any, change: bool) -> None:
        providers.model_save(model=obj)

    @admin.action(description=_("Make the selected model the default"), permissions=["change"])
    def make_default(self, request: HttpRequest, chosen: QuerySet[ChatModel]) -> None:
        if len(chosen) != 1:
            messages.error(request, _("Select exactly one model."))
            return
        model = chosen[0]
        model.is_default = model.enabled = True
        providers.model_save(model=model)
        self.log_change(request, model, [{"changed": {"fields": ["default"]}}])
        messages.success(request, _("%(model)s is now the default.") % {"model": model})

    @admin.display(description=_("price in / out"), ordering="output_price")
    def price(self, model: ChatModel) -> str | None:
        return None if model.prices == UNKNOWN else f"{dollars(model.input_price)} / {dollars(model.output_price)}"

    @admin.action(description=_("Take prices from the provider"), permissions=["change"])
    def update_prices(self, request: SignedInRequest, chosen: QuerySet[ChatModel]) -> None:
        for provider in Provider.objects.filter(chat_models__in=chosen).distinct():
            models = chosen.filter(provider=provider)
            try:
                priced = providers.prices_update(by=request.user, provider=provider, models=models)
            except ModelError as error:
                messages.error(request, providers.diagnosis(error))
                continue
            text = _("%(provider)s lists prices for %(count)d of %(chosen)d chosen. Any others are unchanged.")
            level = messages.SUCCESS if len(priced) == len(models) else messages.WARNING
            words = {"provider": provider, "count": len(priced), "chosen": len(models)}
            messages.add_message(request, level, text % words)

    @admin.action(description=_("Test the selected models"), permissions=["change"])
    def test(self, request: HttpRequest, chosen: QuerySet[ChatModel]) -> None:
        for model in chosen:
            report(request, providers.model_test(model=model))
