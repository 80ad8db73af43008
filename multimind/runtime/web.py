"""A web process. It serves on the loop that writes the replies, so that a word changes no thread on its way out."""

import os
import socket
import threading
from collections.abc import Callable

import uvicorn
from django.db import connection
from django.urls import reverse

from multimind import config
from multimind.asgi import application
from multimind.database import loop
from multimind.llm import embedders, transport
from multimind.system import cores

GRACEFUL_SECONDS = 5
KEEP_ALIVE_SECONDS = 75  # longer than nginx's 60, so that the proxy is the one to close an idle connection


def run(listener: socket.socket, number: int, ready: Callable[[], None]) -> None:
    threading.current_thread().name = f"web-{number}"
    if config.PIN_CORES:
        cores.settle_on(os.getppid() + number)  # sites that share a machine should not all choose the first
    listener.set_inheritable(False)
    server_config = uvicorn.Config(
        application,
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=config.TRUSTED_PROXIES,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACEFUL_SECONDS,
    )
    reverse("healthz")  # imports every view now, so that the first visitor does not wait for it
    ready()
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
    server = uvicorn.Server(server_config)
    with server.capture_signals():  # which only the main thread can
        loop.spawn(server.serve([listener])).result()


def _warm_up() -> None:
    transport.warm_up()
    try:
        embedders.warm_up()
    finally:
        connection.close()
