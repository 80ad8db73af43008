"""Model servers: how one is reached, where the well-known ones are, and how they differ."""

from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit
from uuid import UUID

from django.db import models
from django.utils.translation import gettext_lazy as _

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class LengthParameter(models.TextChoices):
    MAX_TOKENS = "max_tokens", "max_tokens"
    MAX_COMPLETION_TOKENS = "max_completion_tokens", "max_completion_tokens"


class JSONMode(models.TextChoices):
    SCHEMA = "json_schema", _("With a schema (json_schema)")
    OBJECT = "json_object", _("Any object (json_object)")
    PROMPT = "prompt", _("Through the prompt alone")


class ReasoningEffort(models.TextChoices):
    AUTOMATIC = "", _("Automatic")
    NONE = "none", _("No thinking (none)")
    LOW = "low", _("A little (low)")
    MEDIUM = "medium", _("Some (medium)")
    HIGH = "high", _("A lot (high)")


class Protocol(StrEnum):
    """What a provider is spoken to in, where that is not Chat Completions."""

    RESPONSES = "responses"
    ANTHROPIC = "anthropic"


@dataclass(frozen=True)
class Preset:
    name: str
    base_url: str
    is_local: bool = False
    length_parameter: str = LengthParameter.MAX_TOKENS
    json_mode: str = JSONMode.SCHEMA
    needs_reasoning_back: bool = False
    context_tokens: int = 32_000  # for models whose window the provider does not list
    loaded_models_path: str = ""  # where else it gives its models' windows
    models_path: str = "/models"
    model_prefix: str = ""  # before each name in its list
    protocol: Protocol | None = None
    caches_on_request: bool = False  # for Claude, which caches only what is marked
    has_thinking_switch: bool = False  # in place of the effort "none"


PRESETS = {
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        length_parameter=LengthParameter.MAX_COMPLETION_TOKENS,
        context_tokens=128_000,
        protocol=Protocol.RESPONSES,
    ),
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        json_mode=JSONMode.PROMPT,
        context_tokens=200_000,
        models_path="/models?limit=1000",
        protocol=Protocol.ANTHROPIC,
        caches_on_request=True,
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        context_tokens=1_000_000,
        model_prefix="models/",
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        json_mode=JSONMode.OBJECT,
        needs_reasoning_back=True,
        context_tokens=1_000_000,
        has_thinking_switch=True,
    ),
    "qwen": Preset("Qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1", json_mode=JSONMode.OBJECT),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", caches_on_request=True),
    # Past its window Ollama drops messages without a word, and on most machines that window is 4,096.
    "ollama": Preset(
        "Ollama", "http://localhost:11434/v1", is_local=True, context_tokens=4096, loaded_models_path="/api/ps"
    ),
    "lmstudio": Preset(
        "LM Studio", "http://localhost:1234/v1", is_local=True, context_tokens=4096, loaded_models_path="/api/v0/models"
    ),
    "llama.cpp": Preset("llama.cpp", "http://localhost:8080/v1", is_local=True, context_tokens=4096),
    # vLLM's own default is 8000, which is this site's too.
    "vllm": Preset("vLLM", "http://localhost:8001/v1", is_local=True),
}

TELLING_PORTS = {"11434": "ollama", "1234": "lmstudio"}  # unlike 8080, these name the server on any host


def preset_for(base_url: str) -> Preset:
    """The preset at this address, or plain defaults named after its host."""
    address = urlsplit(base_url).netloc.rpartition("@")[2]
    if name := TELLING_PORTS.get(address.rpartition(":")[2]):
        return PRESETS[name]
    known = (preset for preset in PRESETS.values() if urlsplit(preset.base_url).netloc == address)
    return next(known, Preset(address, base_url))


def reply_tokens_for(context_tokens: int) -> int:
    return min(8192, context_tokens // 4)


@dataclass(frozen=True, kw_only=True)
class Server:
    """Where a provider listens, and how to reach it."""

    provider: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    is_local: bool = False
    own_key_id: UUID | None = None  # set when `api_key` is the person's own, and not the site's
