"""The starter model, as the rest of the site sees it. `serve` runs it once it is asked for."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from multimind import config
from multimind.starter import build, files
from multimind.starter.files import SetupStep, Slow
from multimind.system import conda

FALLBACK = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 8192
RETRY_SECONDS = 10  # long enough for everyone who waits to hear of a failure
UNANSWERED_SECONDS = 60

MESSAGES: dict[str, object] = {
    SetupStep.PROGRAM: _("Fetching llama.cpp, which runs the starter model…"),
    SetupStep.BUILD: _("Building llama.cpp, which runs the starter model. This takes some minutes, once…"),
    SetupStep.DOWNLOAD: _("Downloading the starter model…"),
    SetupStep.CONVERT: _("Preparing the starter model…"),
    SetupStep.LOAD: _("Starting the starter model…"),
    SetupStep.READY: _("The starter model is ready."),
}
ERRORS: dict[str, object] = {
    SetupStep.PROGRAM: _("llama.cpp could not be fetched. Check the network, or connect a provider."),
    SetupStep.BUILD: _("llama.cpp could not be built. The site's log says why. A provider can answer instead."),
    SetupStep.DOWNLOAD: _("The starter model could not be downloaded. Check the network, or connect a provider."),
    SetupStep.CONVERT: _("The starter model could not be prepared. Check the free disk space, or connect a provider."),
    SetupStep.LOAD: _("The starter model could not start. This machine may be short of memory."),
    SetupStep.READY: _("The starter model stopped unexpectedly. Try again."),
}
SLOWNESS: dict[str, object] = {
    Slow.BUILDING: _(
        "The starter model is running on a slow build of llama.cpp. "
        "One for this processor is being built, and will take over by itself."
    ),
    Slow.NO_COMPILER: _(
        "The starter model is running on a slow build of llama.cpp. "
        "Install a C++ compiler and restart the site, and a faster one will be built."
    ),
    Slow.FAILED: _(
        "The starter model is running on a slow build of llama.cpp, because a faster one could not be built. "
        "The site's log says why."
    ),
}


@dataclass(frozen=True)
class StarterState:
    ready: bool
    message: str
    progress: float | None = None  # from 0 to 1
    error: str = ""


def llama_prefix() -> Path:
    return settings.CACHE_DIR / "llama.cpp"


def available() -> bool:
    """Whether this machine has llama.cpp, or a way to fetch or build it."""
    if config.STARTER_MODEL == "off":
        return False
    is_here = shutil.which("llama-server") or build.program().exists()
    return bool(is_here or conda.is_installed(llama_prefix()) or conda.tool() or build.is_possible())


def request_start() -> None:
    """Asks `serve` to fetch and run the model, and returns at once. Asking again is harmless."""
    if files.is_running():
        return
    report = files.read()
    if report and report.failed and time.time() - report.written_at < RETRY_SECONDS:
        return
    with suppress(FileExistsError):
        files.wanted().touch(exist_ok=False)


def state() -> StarterState:
    # In the order in which a start changes them, so that no moment falls between two.
    waited = files.seconds_wanted()
    is_running = files.is_running()
    report = files.read()
    if waited is not None and not is_running:
        if waited > UNANSWERED_SECONDS:
            return _failure(_("The starter model runs only while `multimind serve` does."))
        return StarterState(False, str(MESSAGES[SetupStep.LOAD]))
    if report and report.failed:
        return _failure(ERRORS[report.step])
    if report and is_running:
        return StarterState(report.step == SetupStep.READY, str(MESSAGES[report.step]), report.progress)
    if report and report.step != SetupStep.READY:
        return _failure(ERRORS[report.step])  # killed on the way, with no chance to say so
    return StarterState(False, str(_("The starter model starts with the first message.")))


def slowness() -> str:
    """What to tell the administrator while the slow build of llama.cpp is running. Otherwise empty."""
    report = files.read()
    return str(SLOWNESS[report.slow]) if report and report.slow and state().ready else ""


def connection() -> files.Report:
    """Where the model listens. It means something only once `state()` is ready."""
    return files.read() or files.Report(SetupStep.LOAD)


def _failure(error: object) -> StarterState:
    return StarterState(False, str(error), error=str(error))
