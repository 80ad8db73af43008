"""Parsers that misbehave. They are apart from the tests, which a child process cannot import."""

import os
import time


def spin(data):
    while True:
        pass


def hang(data):
    time.sleep(60)


def swell(data):
    return len(bytearray(2**31))


def crash(data):
    os.abort()


def quote(data):
    raise ValueError(data)


def look_around(data):
    print("noise")
    return data, os.getpid(), dict(os.environ)


class Lingering:
    def __del__(self, clock=time.process_time):
        while clock() < 2:
            pass


def linger(data):
    """Ends at once, and then passes the time that makes a file heavy while Python shuts down."""
    globals()["left"] = Lingering()
    return data
