import numpy as np
from support import close

from evalreport.stats.serial_variance import WindowSums, time_variance


def sums_of(influences, overlap=0):
    series, windows = (index.ravel() for index in np.indices(influences.shape))
    return WindowSums.of(influences.ravel(), series, windows, np.full(len(series), overlap))


def test_few_separate_windows_give_the_variance_of_clusters():
    influences = np.random.default_rng(0).normal(size=(7, 5))
    found = time_variance(sums_of(influences[:3]) + sums_of(influences[3:]))
    assert (found.whole, found.df) == (close(5 * influences.sum(axis=0).var(ddof=1)), 4)


def test_the_variance_of_overlapping_sums_is_unbiased():
    rng = np.random.default_rng(0)
    samples = [np.convolve(rng.normal(size=15), np.ones(4), "valid") for _ in range(2_000)]
    estimated = np.mean([time_variance(sums_of(sample[None], overlap=3)).whole for sample in samples])
    assert 0.9 < estimated / np.var(np.sum(samples, axis=1)) < 1.1


def test_copies_of_a_series_inflate_the_variance_by_their_number():
    assert time_variance(sums_of(np.tile(np.random.default_rng(0).normal(size=9), (6, 1)))).inflation == close(6)
