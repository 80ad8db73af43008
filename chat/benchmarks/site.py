"""A throwaway site for a benchmark, so that it touches no other."""

import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from chat.benchmarks.model import serve_model
from multimind.starter.process import free_port

_MULTIMIND = [sys.executable, "-c", "from multimind.cli import main; main()"]


@dataclass
class Site:
    port: int
    model_port: int
    pid: int  # of `serve`
    environment: dict[str, str]

    def run(self, *arguments: str) -> str:
        """Runs a command on the site, and returns the last word that it printed."""
        return subprocess.check_output([*_MULTIMIND, *arguments], env=self.environment, text=True).split()[-1]


@asynccontextmanager
async def running_site(pace: Mapping[str, float]) -> AsyncIterator[Site]:
    """A new site, whose model is a stand-in with this `pace`."""
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(await serve_model(model_port := free_port(), pace))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        Path(folder).chmod(0o711)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("DATABASE_URL", "MULTIMIND_URL"))
        }
        environment = inherited | {
            "MULTIMIND_DATA_DIR": f"{folder}/data",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1",
            "MULTIMIND_MODEL": "benchmark",
        }
        command = [*_MULTIMIND, "serve", "--port", str(port := free_port())]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as serve:
            try:
                next(line for line in serve.stdout or () if "is running" in line)
                yield Site(port, model_port, serve.pid, environment)
            finally:
                serve.terminate()
                serve.communicate()
