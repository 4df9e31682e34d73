"""What a benchmark yields, and how it compares tools."""

import statistics
from collections import namedtuple

# `spread` is the lowest and the highest of the rounds.
Figure = namedtuple("Figure", "name value bound target spread", defaults=[None])
AT_LEAST, AT_MOST = "at least", "at most"


def interleave(rounds, **contenders):
    """Calls each in turn, `rounds` times over. Returns {name: [what it gave each time]}."""
    results = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            results[name].append(contender())
    return results


def added(tracked, bare):
    return [ours - floor for ours, floor in zip(tracked, bare)]


def ratio(name, above, below, bound, target):
    """The median of the rounds' ratios. The name gets the two medians."""
    worst = 0 if bound == AT_LEAST else float("inf")  # for a cost that was lost in the noise
    ratios = [a / b if b > 0 else worst for a, b in zip(above, below)]
    name += f" ({statistics.median(above):.4g} / {statistics.median(below):.4g})"
    return Figure(name, statistics.median(ratios), bound, target, (min(ratios), max(ratios)))


def median(name, values, target):
    return Figure(name, statistics.median(values), AT_MOST, target, (min(values), max(values)))
