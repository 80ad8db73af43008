"""Where each of `serve`'s child processes begins. `serve.Child` starts it."""

import gc
import os
import signal
import socket
import sys
import threading

import django

from multimind import logs
from multimind.system.output import OperatorError

YOUNG_OBJECTS = 20_000  # at the usual 700, each request sets off several collections


def main(role: str, announce: str, number: str, lifeline_descriptor: str, listener_descriptor: str = "") -> None:
    lifeline = socket.socket(fileno=int(lifeline_descriptor))
    lifeline.set_inheritable(False)
    threading.Thread(target=_die_with_parent, args=[lifeline], name="lifeline", daemon=True).start()
    gc.disable()  # while importing, collections take a tenth of the time and find next to nothing
    django.setup()
    gc.freeze()
    gc.enable()
    logs.catch_uncaught()

    # Each role imports only its own modules, which keeps the worker small.
    from multimind.runtime import preparation, reconnect

    if announce:
        preparation.prepare()

    def ready() -> None:
        gc.collect()
        gc.set_threshold(YOUNG_OBJECTS)
        gc.freeze()  # what is loaded by now lives for good, and collections need not walk it again
        threading.Thread(target=reconnect.watch_for_restarts, name="reconnect", daemon=True).start()
        if announce:
            preparation.announce(announce if role == "web" else None)
        lifeline.sendall(b"!")

    if role == "web":
        from multimind.runtime import web

        web.run(socket.socket(fileno=int(listener_descriptor)), int(number), ready)
    elif role == "worker":
        from multimind.runtime import worker

        worker.run(ready)
    else:
        from multimind.starter import server

        server.run()


def _die_with_parent(lifeline: socket.socket) -> None:
    try:
        lifeline.recv(1)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OperatorError as error:
        sys.exit(str(error))
