"""Tail areas and quantiles.

Importing `scipy.special` would add nearly a fifth to the time of a 10,000-row audit. So it is called only where
neither the normal curve nor a short series will do.
"""

import math
from statistics import NormalDist

NORMAL = NormalDist()
Z95 = NORMAL.inv_cdf(0.975)
_AS_GOOD_AS_NORMAL = 250  # degrees of freedom
# The terms in 1/df, 1/df², ... of the Cornish-Fisher expansion of Student's quantile about the normal one.
_T_SERIES = (
    (Z95**3 + Z95) / 4,
    (5 * Z95**5 + 16 * Z95**3 + 3 * Z95) / 96,
    (3 * Z95**7 + 19 * Z95**5 + 17 * Z95**3 - 15 * Z95) / 384,
    (79 * Z95**9 + 776 * Z95**7 + 1482 * Z95**5 - 1920 * Z95**3 - 945 * Z95) / 92160,
)


def upper_tail(statistic: float, df: float = math.inf) -> float:
    """The chance that Student's t exceeds the statistic. With many degrees of freedom it is taken as normal."""
    if df > _AS_GOOD_AS_NORMAL:
        return math.erfc(statistic / math.sqrt(2)) / 2
    from scipy.special import stdtr

    return float(stdtr(max(df, 1), -statistic))


def t95(df: float) -> float:
    """Student's 97.5% point. The series (Abramowitz and Stegun, 26.7.5) is good to 0.001 from 4 degrees of freedom."""
    if df < 4:
        from scipy.special import stdtrit

        return float(stdtrit(max(df, 1), 0.975))
    return Z95 + sum(term / df**power for power, term in enumerate(_T_SERIES, 1))


def p_above_zero(difference: float, error: float, df: float = math.inf) -> float:
    """The one-sided p-value that a difference with this standard error is above zero."""
    if error > 0:
        return upper_tail(difference / error, df)
    is_certain = error == 0 and difference > 0  # an unknown error is NaN, and shows nothing
    return 0.0 if is_certain else 1.0


def gamma_tail(statistic: float, shape: float) -> float:
    """The upper tail of a gamma distribution of scale 1, by Wilson and Hilferty's cube root."""
    variance = 1 / (9 * shape)  # of the cube root of statistic / shape, which is nearly normal about 1 - variance
    return upper_tail(((statistic / shape) ** (1 / 3) - 1 + variance) * 3 * math.sqrt(shape))


def mcnemar(first_only: int, second_only: int) -> float:
    """McNemar's exact two-sided p-value, from the counts of rows that just one of two models gets right."""
    from scipy.special import bdtr

    trials = first_only + second_only
    return min(1.0, 2 * float(bdtr(min(first_only, second_only), trials, 0.5))) if trials else 1.0


def at_most(events: int, trials: int, share: float) -> float:
    """The binomial chance of so few events."""
    if 2 * (events - trials * share) ** 2 > 50 * trials:  # by Hoeffding's bound, the tail is under exp(-50)
        return float(events > trials * share)
    from scipy.special import bdtr

    return float(bdtr(events, trials, share)) if events < trials else 1.0


def at_least(events: int, trials: int, share: float) -> float:
    """The binomial chance of so many events."""
    return at_most(trials - events, trials, 1 - share)


def so_few(count: int, mean: float) -> float:
    """The Poisson chance of so low a count."""
    from scipy.special import pdtr

    return float(pdtr(count, mean))
