import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from multimind.system import cores

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux pins threads")


@pytest.fixture(autouse=True)
def unsettled(monkeypatch):
    monkeypatch.setattr(cores, "_all", set())


def in_a_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def test_processes_get_a_core_each_and_their_threads_stay_on_it():
    def settle(number):
        cores.settle_on(number)
        (core,) = in_a_thread(os.sched_getaffinity, 0)
        return core

    allowed = os.sched_getaffinity(0)
    assert {in_a_thread(settle, 7 + number) for number in range(len(allowed))} == allowed


def test_work_elsewhere_may_use_any_core_and_comes_back_even_if_it_fails():
    def work():
        cores.settle_on(0)
        with pytest.raises(LookupError), cores.elsewhere():
            meanwhile = os.sched_getaffinity(0)
            raise LookupError
        return meanwhile, os.sched_getaffinity(0)

    allowed = os.sched_getaffinity(0)
    assert in_a_thread(work) == (allowed, {min(allowed)})


def test_arithmetic_may_use_any_core_though_a_settled_thread_starts_it():
    def work():
        cores.settle_on(0)
        all_running = Barrier(3)  # more than earlier tests have started

        def affinity(_number):
            all_running.wait(10)
            return os.sched_getaffinity(0)

        return list(cores.any_core.map(affinity, range(3)))

    assert in_a_thread(work) == [os.sched_getaffinity(0)] * 3
