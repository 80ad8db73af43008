"""What administrators do with providers and their models."""

import asyncio
import time
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from multimind.llm import catalogue, client, failures, transport
from multimind.llm.catalogue import Listing
from multimind.llm.errors import ModelError
from multimind.llm.models import ChatModel, Provider
from multimind.llm.presets import preset_for, reply_tokens_for
from multimind.llm.targets import server_of, target_of
from multimind.sealing import seal
from multimind.text import excerpt, storable

T = TypeVar("T")

MAX_KEY_LENGTH = 4096
PATIENCE_SECONDS = 45  # within the minute that a proxy waits for a page


@dataclass(frozen=True)
class Verdict:
    ok: bool
    detail: str


def check_key(*, provider: Provider, base_url: str, api_key: str | None) -> None:
    """`api_key` is None to keep the stored key, which may not follow the provider to another host."""
    if api_key is not None:
        if not (api_key.isascii() and api_key.isprintable()) or " " in api_key:
            raise ValidationError({"api_key": _("A key has only Latin letters, digits and symbols. Copy it again.")})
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
    return provider


@transaction.atomic
def model_save(*, model: ChatModel) -> ChatModel:
    model.full_clean()
    if model.is_default:
        # Locking every provider makes two administrators take turns, so that one default is left.
        list(Provider.objects.select_for_update().order_by("pk"))
        ChatModel.objects.filter(is_default=True).exclude(pk=model.pk).update(is_default=False)
    model.save()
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
                is_default=not ChatModel.objects.filter(is_default=True).exists(),
            )
            added.append(model_save(model=model))
    return added


def provider_listings(*, provider: Provider) -> list[Listing]:
    return _patiently(provider, catalogue.list_models(server_of(provider)))


def provider_test(*, provider: Provider) -> Verdict:
    """Asks one of its models for a word or, while it has none, asks for the list of models."""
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
    started = time.monotonic()
    question = [{"role": "user", "content": "Answer with the one word OK."}]
    try:
        _patiently(model.provider, client.whole_reply(target_of(model), question, {"max_tokens": 64}))
    except ModelError as error:
        return Verdict(False, diagnosis(error))
    values = {"model": model, "seconds": time.monotonic() - started}
    return Verdict(True, _("The model %(model)s answered in %(seconds).1f seconds.") % values)


def diagnosis(error: ModelError) -> str:
    """The error with the provider's own words. Only for calls that carried nobody's text."""
    if not error.said:
        return str(error)
    return _("%(error)s It said: “%(said)s”") % {"error": error, "said": excerpt(storable(error.said), [])}


def _patiently(provider: Provider, call: Coroutine[Any, Any, T]) -> T:
    try:
        return transport.wait_for(asyncio.wait_for(call, PATIENCE_SECONDS))
    except TimeoutError:
        raise ModelError(failures.SILENT, provider=provider.name) from None
