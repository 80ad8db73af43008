"""Which model answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db.models import FilteredRelation, Q
from django.utils.translation import gettext_lazy as _

from multimind import starter
from multimind.accounts.models import User
from multimind.database.sealing import unseal
from multimind.llm import failures
from multimind.llm.catalogue import is_cloud_name, listing_of
from multimind.llm.errors import Advice, ModelError
from multimind.llm.models import NAME_LENGTH, ChatModel, ChatModelQuerySet, Provider, ProviderKey
from multimind.llm.prices import UNKNOWN, Prices
from multimind.llm.servers import PRESETS, JSONMode, LengthParameter, Server, preset_for, reply_tokens_for
from multimind.system import environment

_PICTURES = "MULTIMIND_MODEL_SEES_PICTURES"
SEES_PICTURES = environment.flag(_PICTURES) if environment.text(_PICTURES) else None  # unset, the server's list decides
STARTER_PROVIDER = "llama.cpp (MultiMind)"
FALLBACK_REPLY_TOKENS = 200  # the smallest starter model often does not know when to stop


@dataclass(frozen=True, kw_only=True)
class Target(Server):
    """All that a call needs, so that the client never touches the database."""

    model: str  # when empty, the only one that the server lists
    context_tokens: int = 32_000
    reply_tokens: int = 4096
    temperature: float | None = None
    reasoning_effort: str = ""
    is_starter: bool = False
    supports_tools: bool = True
    reads_facts: bool = True
    sees_pictures: bool = False
    length_parameter: str = LengthParameter.MAX_TOKENS
    json_mode: str = JSONMode.SCHEMA
    needs_reasoning_back: bool = False
    model_id: UUID | None = None  # the environment's and the starter have none, and count as the default
    is_default: bool = True
    prices: Prices = UNKNOWN

    @property
    def costs_site(self) -> bool:
        return not (self.prices.is_free or self.own_key_id)

    @property
    def name(self) -> str:
        return (self.model or self.provider)[:NAME_LENGTH]


def choose(
    model_id: UUID | None, *, user: User | None = None, local_only: bool = False, preferred: Sequence[UUID | None] = ()
) -> Target:
    """The first that is allowed of: `preferred`, the agent's model, the default, the environment's, the starter.

    For a `user`, it is one that their role allows, and has their own key if they gave one.
    """
    ids = [*preferred, model_id]
    is_limited = bool(user and user.role.models is not None)
    may_use_default = not user or user.role.allows_model(None, is_default=True)
    wanted = _offered(user).local() if local_only else _offered(user)
    if not (local_only or is_limited):
        wanted = wanted.filter(Q(pk__in=ids) | Q(is_default=True))
    best = min(wanted, key=lambda model: (*(model.pk != id for id in ids), not model.is_default), default=None)
    if best and (best.pk in ids or best.is_default):
        return target_of(best)
    if may_use_default and (configured := environment_target()) and (configured.is_local or not local_only):
        configured = _as_listed(configured)
        if configured.is_local or not local_only:
            return configured
    if best:
        return target_of(best)
    if may_use_default and (stand_in := starter_target()):
        return stand_in
    if is_limited and local_only:
        raise ModelError(_("This agent is set to use local models only, and your role allows none."))
    if not may_use_default:
        raise ModelError(_("Your role allows none of this site's models. Ask an administrator."))
    if local_only:
        raise ModelError(
            _(
                "This agent is set to use local models only, and the site has none. "
                "Switch that off, or ask an administrator to connect a local model."
            )
        )
    raise ModelError(
        Advice(
            _("No model is connected yet. An administrator can add a provider in the admin console."),
            _("No model is connected yet."),
        )
    )


def _offered(user: User | None) -> ChatModelQuerySet:
    """The person's models, each with their key for it, so that looking for one costs no statement."""
    if not user:
        return ChatModel.objects.offered()
    own = Q(provider__own_keys__user=user)
    joined = ChatModel.objects.offered_to(user).annotate(own_key=FilteredRelation("provider__own_keys", condition=own))
    return joined.select_related("own_key")  # type: ignore[misc]


def for_background(usual: Target, *, user: User | None = None) -> Target:
    """The administrator's model for jobs, in place of the usual one. It never takes words off a local model."""
    model = _offered(user).filter(for_background=True).first()
    return target_of(model) if model and (model.is_local or not usual.is_local) else usual


def server_of(provider: Provider, own_key: ProviderKey | None = None) -> Server:
    """With the site's key, unless the person has one that is in use."""
    if own_key and not own_key.is_for(provider):
        own_key = None
    try:
        api_key = unseal((own_key or provider).sealed_key)
    except InvalidToken:
        if own_key:
            raise ModelError(failures.LOST_OWN_KEY, provider=provider.name) from None
        raise ModelError(
            Advice(
                _(
                    "The key for %(provider)s cannot be read, because the site's secret key has changed. "
                    "An administrator needs to enter it again."
                ),
                _(
                    "The key for %(provider)s cannot be read, because the site's secret key has changed. "
                    "Enter it again."
                ),
            ),
            provider=provider.name,
        ) from None
    return Server(
        provider=provider.name,
        base_url=provider.base_url,
        api_key=api_key,
        is_local=provider.is_local,
        own_key_id=own_key.pk if own_key else None,
    )


def target_of(model: ChatModel) -> Target:
    provider = model.provider
    return Target(
        **vars(replace(server_of(provider, getattr(model, "own_key", None)), is_local=model.is_local)),
        model=model.name,
        model_id=model.pk,
        is_default=model.is_default,
        prices=model.prices,
        context_tokens=model.context_tokens,
        reply_tokens=model.reply_tokens,
        temperature=model.temperature,
        reasoning_effort=model.reasoning_effort,
        supports_tools=model.supports_tools,
        reads_facts=model.reads_facts,
        sees_pictures=model.sees_pictures,
        length_parameter=provider.length_parameter,
        json_mode=provider.json_mode,
        needs_reasoning_back=provider.needs_reasoning_back,
    )


def environment_target() -> Target | None:
    # Many shells carry an OPENAI_API_KEY for other programs. Alone, it is no reason to send anyone's words there.
    if not (settings.OPENAI_BASE_URL or (settings.OPENAI_API_KEY and settings.MODEL)):
        return None
    base_url = settings.OPENAI_BASE_URL or PRESETS["openai"].base_url
    preset = preset_for(base_url)
    context_tokens = settings.CONTEXT_TOKENS or preset.context_tokens
    return Target(
        provider=preset.name,
        base_url=base_url,
        api_key=settings.OPENAI_API_KEY,
        is_local=settings.PROVIDER_IS_LOCAL and not is_cloud_name(settings.MODEL),
        model=settings.MODEL,
        context_tokens=context_tokens,
        reply_tokens=reply_tokens_for(context_tokens),
        sees_pictures=bool(SEES_PICTURES),
        length_parameter=preset.length_parameter,
        json_mode=preset.json_mode,
        needs_reasoning_back=preset.needs_reasoning_back,
    )


def _as_listed(target: Target) -> Target:
    """The environment's model, with whatever the variables leave open taken from its server."""
    if not (listing := listing_of(target, target.model)):
        return target
    context_tokens = settings.CONTEXT_TOKENS or listing.context_tokens or target.context_tokens
    return replace(
        target,
        is_local=target.is_local and not listing.forwarded,
        context_tokens=context_tokens,
        reply_tokens=reply_tokens_for(context_tokens),
        sees_pictures=listing.sees_pictures if SEES_PICTURES is None else SEES_PICTURES,
        prices=listing.prices,
    )


def starter_target() -> Target | None:
    """The starter model as it is now. Until it runs its abilities are unknown, so `stream` looks again."""
    if not starter.available():
        return None
    running = starter.connection()
    is_smallest = starter.FALLBACK.endswith(f"/{running.model}")
    return Target(
        provider=STARTER_PROVIDER,
        base_url=running.base_url,
        api_key=running.api_key,
        is_local=True,
        is_starter=True,
        reads_facts=False,
        model=running.model or "starter",
        context_tokens=starter.CONTEXT_TOKENS,
        reply_tokens=FALLBACK_REPLY_TOKENS if is_smallest else reply_tokens_for(starter.CONTEXT_TOKENS),
        supports_tools=running.supports_tools or not starter.state().ready,
    )


def providers_in_use() -> list[tuple[str, bool]]:
    """The name of each provider that this site can send text to, and whether it is local."""
    offered = list(ChatModel.objects.offered())
    found = {(model.provider.name, model.is_local) for model in offered}
    if configured := environment_target():
        found.add((configured.provider, configured.is_local))
    # The starter answers where there is no default, and for "local models only" where nothing else is local.
    has_default = configured or any(model.is_default for model in offered)
    if not (has_default and any(is_local for _name, is_local in found)) and (stand_in := starter_target()):
        found.add((stand_in.provider, stand_in.is_local))
    for_audio = Provider.objects.exclude(transcription_model="", speech_model="").values_list("name", "is_local")
    return sorted(found | set(for_audio))
