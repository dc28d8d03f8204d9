"""Finding which of several plans make a check fail, in few runs of it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import combinations, islice
from typing import TypeVar

T = TypeVar("T")
# The search for allies ends there, and what it has not found stays held.
_MOST_CHECKS, _MOST_SETS = 20, 10_000


def find_faults(items: Sequence[T], passes: Callable[[list[T]], bool]) -> dict[T, list[T]]:
    """Each item at fault, with the others that it failed beside. The rest pass together.

    No items at all are taken to pass. Of two that fail only together, the later is at fault.
    """
    good: list[T] = []
    faults: dict[T, list[T]] = {}
    rest = list(items)
    while rest and not passes(good + rest):
        first_bad = _first_bad(good, rest, passes)
        good += rest[:first_bad]
        faults[rest[first_bad]] = list(good)
        rest = rest[first_bad + 1 :]
    good += rest
    # An item may have failed only for want of a later one, while another was really at fault.
    if len(faults) > 1:
        for item, beside in list(faults.items()):
            if beside != good and passes([*good, item]):
                good.append(item)
                del faults[item]
    return faults


def find_allies(
    faults: Sequence[T], passes: Callable[[list[T]], bool], may_help: Callable[[T, T], bool]
) -> list[T]:
    """Items that fail apart and pass together, as the halves of one change do.

    The likeliest sets are tried first: all but one, then two, then all but two, and so on.
    """
    count = len(faults)
    sizes = sorted(range(2, count + 1), key=lambda size: (min(count - size, size - 1), -size))
    sets = (list(each) for size in sizes for each in combinations(faults, size))
    likely = (each for each in islice(sets, _MOST_SETS) if any(may_help(each[0], o) for o in each))
    return next(filter(passes, islice(likely, _MOST_CHECKS + count)), [])


def _first_bad(good: list[T], rest: list[T], passes: Callable[[list[T]], bool]) -> int:
    """All of `rest` is known to fail."""
    return bisect_left(range(len(rest) - 1), True, key=lambda n: not passes(good + rest[: n + 1]))
