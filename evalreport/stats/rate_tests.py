"""Tests of an observed rate of events, in a rating grade or any other group."""

import math
from dataclasses import dataclass

from evalreport.stats.distributions import upper_tail

_TINY = 1e-12


@dataclass(frozen=True)
class Rate:
    share: float  # of the rows that are events
    size: float  # the effective number of independent rows


def jeffreys_p(observed: Rate, stated: float) -> float:
    """The chance, from Jeffreys' prior, that the true rate is at most the stated one. Small where that is too low."""
    from scipy.special import betainc

    events = observed.share * observed.size
    return float(betainc(events + 0.5, observed.size - events + 0.5, min(max(stated, 0), 1)))


def p_of_rate(observed: Rate, expected: float) -> float:
    """The two-sided p-value of the likelihood-ratio test that the true rate is the expected one."""
    return 2 * upper_tail(math.sqrt(_deviance(observed, expected)))


def p_of_excess(first: Rate, second: Rate) -> float:
    """The one-sided p-value of the likelihood-ratio test that the first rate is above the second."""
    pooled = (first.share * first.size + second.share * second.size) / (first.size + second.size)
    root = math.sqrt(_deviance(first, pooled) + _deviance(second, pooled))
    return upper_tail(math.copysign(root, first.share - second.share))


def log_odds_ratio(first: float, second: float) -> float:
    first, second = _inside(first), _inside(second)
    return math.log(first / (1 - first) * (1 - second) / second)


def _deviance(observed: Rate, expected: float) -> float:
    share, expected = _inside(observed.share), _inside(expected)
    divergence = share * math.log(share / expected) + (1 - share) * math.log((1 - share) / (1 - expected))
    return max(2 * observed.size * divergence, 0.0)


def _inside(share: float) -> float:
    return min(max(share, _TINY), 1 - _TINY)
