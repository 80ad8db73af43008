"""What administrators do with providers and their models."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from multimind.accounts.administration import audit
from multimind.accounts.models import User
from multimind.database import loop
from multimind.database.sealing import seal
from multimind.llm import catalogue, failures, refusals
from multimind.llm.catalogue import Listing
from multimind.llm.errors import ModelError
from multimind.llm.models import ChatModel, Provider
from multimind.llm.prices import UNKNOWN
from multimind.llm.servers import preset_for, reply_tokens_for
from multimind.llm.targets import server_of, target_of
from multimind.llm.trials import Trial
from multimind.text import excerpt, storable

MAX_KEY_LENGTH = 4096
BRIEF_SECONDS = 3
PATIENCE_SECONDS = 45  # within the minute that a proxy waits for a page


@dataclass(frozen=True)
class Verdict:
    ok: bool
    detail: str
    tools: bool | None = None  # None when it was not tried
    json: bool | None = None
    facts: bool | None = None


def check_key_form(key: str, *, field: str) -> None:
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise ValidationError({field: _("A key has only Latin letters, digits and symbols. Copy it again.")})


def check_key(*, provider: Provider, base_url: str, api_key: str | None) -> None:
    """Refuses a malformed key. None keeps the stored key, which may not follow the provider to another host."""
    if api_key is not None:
        check_key_form(api_key, field="api_key")
        return
    stored = Provider.objects.filter(pk=provider.pk).exclude(sealed_key="").first()
    if stored and urlsplit(stored.base_url)[:2] != urlsplit(base_url)[:2]:
        raise ValidationError({"api_key": _("The address has changed, so enter the key again.")})


def provider_save(*, provider: Provider, api_key: str | None = None) -> Provider:
    provider.full_clean()
    check_key(provider=provider, base_url=provider.base_url, api_key=api_key)
    # The address that people most often copy is that of the chat route itself.
    provider.base_url = provider.base_url.rstrip("/").removesuffix("/chat/completions")
    if api_key is not None:
        provider.sealed_key = seal(api_key)
    provider.save()
    refusals.clear(provider.name)
    return provider


def model_save(*, model: ChatModel) -> ChatModel:
    """Saves a model that an administrator described. A local server is asked whether it passes that one on."""
    model.full_clean()
    model.forwarded = model.forwarded or _is_forwarded(model)
    return _store(model)


def _is_forwarded(model: ChatModel) -> bool:
    if not model.provider.is_local:
        return False
    with suppress(ModelError):
        listings = provider_listings(provider=model.provider, patience=BRIEF_SECONDS)
        if any(each.forwarded and each.name in (model.name, f"{model.name}:latest") for each in listings):
            return True
    return catalogue.is_cloud_name(model.name)


@transaction.atomic
def _store(model: ChatModel) -> ChatModel:
    for role in ("is_default", "for_background"):
        if getattr(model, role):
            # Locking every provider makes two administrators take turns, so that one model is left in the role.
            list(Provider.objects.select_for_update().order_by("pk"))
            ChatModel.objects.filter(**{role: True}).exclude(pk=model.pk).update(**{role: False})
    model.save()
    refusals.clear(model.provider.name, model.name)
    return model


@transaction.atomic
def models_add(*, provider: Provider, listings: Iterable[Listing]) -> list[ChatModel]:
    """Offers the listed models that are new. On a site without a default, the first becomes it."""
    known = set(provider.chat_models.values_list("name", flat=True))
    added = []
    for listing in listings:
        if listing.name not in known:
            context_tokens = listing.context_tokens or preset_for(provider.base_url).context_tokens
            model = ChatModel(
                provider=provider,
                name=listing.name,
                context_tokens=context_tokens,
                reply_tokens=reply_tokens_for(context_tokens),
                sees_pictures=listing.sees_pictures,
                forwarded=listing.forwarded,
                **vars(listing.prices),
                is_default=not ChatModel.objects.filter(is_default=True).exists(),
            )
            model.full_clean()
            added.append(_store(model))
    return added


def prices_update(*, by: User, provider: Provider, models: Iterable[ChatModel]) -> list[ChatModel]:
    """Gives these models the prices that their provider lists, and returns them. The others keep theirs."""
    listed = {each.name: vars(each.prices) for each in provider_listings(provider=provider) if each.prices != UNKNOWN}
    priced = [model for model in models if model.name in listed]
    with transaction.atomic():
        for model in priced:
            vars(model).update(prices := listed[model.name])
            model.save(update_fields=prices)
            audit(by, model, [{"changed": {"fields": list(prices)}}])
    return priced


def provider_listings(*, provider: Provider, patience: float | None = None) -> list[Listing]:
    try:
        return loop.wait(asyncio.wait_for(catalogue.list_models(server_of(provider)), patience or PATIENCE_SECONDS))
    except TimeoutError:
        raise ModelError(failures.SILENT, provider=provider.name) from None


def provider_test(*, provider: Provider) -> Verdict:
    """Tests one of its models or, while it has none, asks for the list of models."""
    if model := provider.chat_models.filter(enabled=True).first():
        return model_test(model=model)
    try:
        count = len(provider_listings(provider=provider))
    except ModelError as error:
        return Verdict(False, diagnosis(error))
    detail = ngettext(
        "%(provider)s answered, and lists %(count)d model.", "%(provider)s answered, and lists %(count)d models.", count
    )
    return Verdict(True, detail % {"provider": provider, "count": count})


def model_test(*, model: ChatModel) -> Verdict:
    """Asks the model for a word, a tool call, JSON and facts, and says which of them work.

    One that gets the facts wrong writes none until it passes.
    """
    trial = Trial()
    try:
        loop.wait(trial.run(target_of(model), PATIENCE_SECONDS))
    except ModelError as error:
        return Verdict(False, diagnosis(error))
    if trial.reads_facts is not None:
        model.reads_facts = trial.reads_facts
        ChatModel.objects.filter(pk=model.pk).update(reads_facts=trial.reads_facts)
    return Verdict(True, " ".join(_findings(model, trial)), trial.calls_tools, trial.writes_json, trial.reads_facts)


def _findings(model: ChatModel, trial: Trial) -> Iterator[str]:
    yield _("The model %(model)s answered in %(seconds).1f seconds.") % {"model": model, "seconds": trial.seconds}
    yield {
        True: _("Tool calls work.") if model.supports_tools else _("Tool calls work, but “uses tools” is off."),
        False: _("It made no tool call when asked, so agents may not save notes or search their memory."),
        None: _("The test of tool calls ran out of time."),
    }[trial.calls_tools]
    yield {
        True: _("JSON works."),
        False: _("It did not write the JSON that was asked for, so it may form no insights."),
        None: _("The test of JSON ran out of time."),
    }[trial.writes_json]
    yield {
        True: _("It read the example facts rightly."),
        False: _("It got the example facts wrong, so it writes no facts until it passes this test."),
        None: _("The test of reading facts did not finish, which changes nothing."),
    }[trial.reads_facts]
    yield from (str(refusals.ADVICE[capability]) for capability in sorted(trial.refused))


def diagnosis(error: ModelError) -> str:
    """The error for an administrator, with the provider's own words. Only for calls that carried nobody's text."""
    if not error.said:
        return error.for_administrator()
    return _("%(error)s It said: “%(said)s”") % {
        "error": error.for_administrator(),
        "said": excerpt(storable(error.said), []),
    }
