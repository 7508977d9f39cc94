"""dagovb and its peers on one job: each must give the right answer, and then times are compared."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from benchmarks.measure import Job, Timing, best
from benchmarks.tables import Row, duration, times, verdict

Seconds = dict[str, float]


def race(
    jobs: Mapping[str, Job], is_right: Callable[[Any], bool], cap: float
) -> tuple[Seconds, Seconds]:
    """Each contender's best time for the call alone, and with building its input.

    A wrong answer from dagovb stops the run. One from a peer gets NaN in place of a time.
    """
    alone, with_build = {}, {}
    for name, job in jobs.items():
        timing = best(job, cap)
        if timing.seconds < math.inf and not is_right(timing.answer):
            assert name != "dagovb", f"dagovb gave a wrong answer: {timing.answer!r}"
            timing = Timing(math.nan, math.nan, timing.answer)
        alone[name], with_build[name] = timing.seconds, timing.with_build
    return alone, with_build


def each_time(seconds: Seconds) -> Row:
    return {name: duration(value) for name, value in seconds.items()}


def lead(seconds: Seconds, goal: float, cap: float) -> Row:
    """How many times faster dagovb is than the fastest peer, wrong answers aside."""
    peers = [time for name, time in seconds.items() if name != "dagovb" and not math.isnan(time)]
    if not peers:
        return {"goal": times(goal), "result": "no peer to compare"}
    ratio = min(*peers, cap) / seconds["dagovb"]
    over = "over " if min(peers) == math.inf else ""
    return {"speed-up": over + times(ratio), **verdict(times(goal), ratio >= goal)}


def against_one(job: str, seconds: Seconds, peer: str, goal: float, cap: float) -> Row:
    pair = {name: seconds[name] for name in ("dagovb", peer)}
    ours, theirs = map(duration, pair.values())
    row = {"job": job, "peer": peer, "dagovb": ours, "peer's time": theirs}
    return {**row, **lead(pair, goal, cap)}
