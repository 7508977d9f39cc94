"""Time and peak memory of a call."""

import math
import signal
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

_FEWEST_RUNS, _MOST_RUNS = 3, 200


class TooSlow(BaseException):
    """Not an Exception, so that the code being timed does not catch it."""


@dataclass(frozen=True)
class Job:
    """`call` gets a new input from `build` on every run, so that it finds nothing cached."""

    call: Callable[[Any], Any]
    build: Callable[[], Any] = lambda: None


@dataclass(frozen=True)
class Timing:
    """The best `seconds` for the call alone, and `with_build`. Infinite if no run finished."""

    seconds: float
    with_build: float
    answer: Any


@contextmanager
def time_cap(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGALRM, stop)
    # It repeats, because Python drops an exception raised inside a finaliser.
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def best(job: Job, cap: float = 5) -> Timing:
    """The best of 3 to 200 runs that fill a tenth of `cap` seconds; fewer if 3 would pass it.

    A single call that takes longer than `cap` is cut off.
    """
    seconds, with_build, answer, spent = math.inf, math.inf, None, 0.0
    with suppress(TooSlow):
        for run in range(1, _MOST_RUNS + 1):
            building, given = _timed(job.build)
            with time_cap(cap):
                calling, answer = _timed(job.call, given)
            seconds, with_build = min(seconds, calling), min(with_build, building + calling)
            spent += building + calling
            if (run >= _FEWEST_RUNS and spent > cap / 10) or spent + calling > cap:
                break
    return Timing(seconds, with_build, answer)


def peak_bytes(job: Job) -> int:
    """The most that Python and numpy hold at once during the call, its input aside."""
    given = job.build()
    tracemalloc.start()
    try:
        job.call(given)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = perf_counter()
    result = call(*arguments)
    return perf_counter() - start, result
