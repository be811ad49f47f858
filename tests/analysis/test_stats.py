import math
from itertools import combinations, product

import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from lgbench.analysis import stats


def single_pairs(only_a, only_b, n):
    return np.repeat([-1, 1, 0], [only_a, only_b, n - only_a - only_b]), np.ones(n, int)


def test_a_textbook_mcnemar_table():
    # Bentur's airway data, as worked by Fagerland, Lydersen and Laake (Statistics in Medicine, 2014).
    gains, sizes = single_pairs(7, 1, 21)
    assert stats.paired_p(gains) == pytest.approx(2 * (1 + 8) / 2**8)
    assert stats.paired_difference(gains, sizes) == pytest.approx((-6 / 21, -0.508, -0.013), abs=5e-4)


@given(st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
@settings(max_examples=30)
def test_a_rate_of_single_trials_has_scipys_exact_interval(case):
    hits, n = case
    expected = scipy.stats.binomtest(hits, n).proportion_ci()
    found = stats.rate(np.arange(n) < hits, np.ones(n, int))
    assert found == pytest.approx((hits / n, *expected), abs=1e-8)


def test_copies_of_a_trial_add_no_certainty():
    hits, sizes = np.arange(40) < 10, np.ones(40, int)
    assert stats.rate(hits * 8, sizes * 8) == pytest.approx(stats.rate(hits, sizes))
    gains, sizes = single_pairs(3, 9, 40)
    assert stats.paired_p(gains * 8) == pytest.approx(stats.paired_p(gains))
    assert (
        stats.paired_difference(gains * 8, sizes * 8).low <= stats.paired_difference(gains, sizes).low + 0.01
    )


@given(st.lists(st.integers(-5, 5), max_size=9))
def test_the_clustered_p_is_that_of_enumerating_every_swap(gains):
    totals = [
        abs(sum(g * s for g, s in zip(gains, signs, strict=True)))
        for signs in product((1, -1), repeat=len(gains))
    ]
    expected = np.mean(np.array(totals) >= abs(sum(gains)))
    assert stats.paired_p(np.array(gains, int)) == pytest.approx(expected)


def test_the_bootstrap_is_scipys_over_the_padded_tasks():
    rng = np.random.default_rng(1)
    sizes = rng.integers(2, 6, 150)
    gains = rng.binomial(sizes, 0.25) - rng.binomial(sizes, 0.15)
    size = sizes.mean()
    padded = np.append(gains, [size, -size]), np.append(sizes, [size, size])
    expected = scipy.stats.bootstrap(
        padded, lambda g, n, axis: g.sum(axis) / n.sum(axis), paired=True, method="percentile", rng=rng
    )
    assert stats.paired_difference(gains, sizes)[1:] == pytest.approx(expected.confidence_interval, abs=0.004)


@given(st.lists(st.integers(1, 6).flatmap(lambda n: st.tuples(st.integers(-n, n), st.just(n))), min_size=1))
@settings(max_examples=40)
def test_an_interval_holds_its_estimate_and_is_never_a_point(tasks):
    gains, sizes = np.array(tasks).T
    for value, low, high in (stats.paired_difference(gains, sizes), stats.rate(abs(gains), sizes)):
        assert -1 <= low <= value <= high <= 1 and low < high


def correlated(rng, tasks, trials, mean, spread):
    """Each task has its own chance of success, around `mean`. A low `spread` makes its trials agree."""
    return rng.binomial(trials, rng.beta(mean * spread, (1 - mean) * spread, tasks))


SIMULATIONS = 300
# Two standard errors of the simulation above 5%.
TOLERATED = 0.05 + 2 * math.sqrt(0.05 * 0.95 / SIMULATIONS)


@pytest.mark.parametrize(
    ("tasks", "trials", "rate", "effect"), [(20, 4, 0.7, -0.1), (50, 5, 0.08, -0.05), (278, 5, 0.02, -0.015)]
)
def test_errors_are_no_worse_than_nominal_with_correlated_trials(tasks, trials, rate, effect, monkeypatch):
    monkeypatch.setattr(stats, "RESAMPLES", 999)
    rng, sizes = np.random.default_rng(7), np.full(tasks, trials)
    errors = []
    for _ in range(SIMULATIONS):
        a, null, b = (correlated(rng, tasks, trials, mean, 1.0) for mean in (rate, rate, rate + effect))
        difference, level = stats.paired_difference(b - a, sizes), stats.rate(a, sizes)
        errors.append(
            [
                stats.paired_p(null - a) < 0.05,
                not difference.low <= effect <= difference.high,
                not level.low <= rate <= level.high,
                stats.non_inferiority(difference, -effect) == "non-inferior",
            ]
        )
    assert (np.mean(errors, axis=0) <= [TOLERATED, TOLERATED, TOLERATED, TOLERATED - 0.025]).all()


@pytest.mark.parametrize(("n", "lost", "won"), [(20, 0.1, 0.3), (50, 0.1, 0.0), (278, 0.05, 0.02)])
def test_the_exact_coverage_of_single_pairs_is_no_worse_than_nominal(n, lost, won):
    tables = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
    chances = scipy.stats.multinomial.pmf(tables, n, [lost, won, 1 - lost - won])
    likely = chances > 1e-7
    intervals = (stats.paired_difference(*single_pairs(a, b, n)) for a, b, _ in tables[likely])
    assert chances[likely] @ [low <= won - lost <= high for _, low, high in intervals] >= 0.95


def test_ignoring_the_tasks_would_fail_that_simulation():
    rng, rejected = np.random.default_rng(7), []
    for _ in range(200):
        gains = correlated(rng, 50, 5, 0.7, 1.0) - correlated(rng, 50, 5, 0.7, 1.0)
        rejected.append(stats.paired_p(np.repeat(np.sign(gains), abs(gains))) < 0.05)
    assert np.mean(rejected) > 0.15


@pytest.mark.parametrize("noise", [0, 10, 40])
def test_the_detectable_effect_is_found_about_four_times_in_five(noise):
    n = 278
    effect = stats.detectable(*single_pairs(noise, noise, n))
    chances = [noise / n, noise / n + effect, 1 - 2 * noise / n - effect]
    only_a, only_b, _ = np.random.default_rng(3).multinomial(n, chances, 4000).T
    power = np.mean(2 * scipy.stats.binom.cdf(np.minimum(only_a, only_b), only_a + only_b, 0.5) < 0.05)
    assert 0.77 < power < 0.9


def test_five_tasks_can_detect_nothing():
    assert math.isnan(stats.detectable(np.zeros(5, int), np.full(5, 20)))


def test_not_significant_is_not_non_inferior():
    gains, sizes = single_pairs(6, 4, 50)
    assert stats.paired_p(gains) > 0.5
    verdicts = [
        stats.non_inferiority(stats.paired_difference(*pairs), 0.05)
        for pairs in ((gains, sizes), single_pairs(6, 4, 500), single_pairs(90, 4, 500))
    ]
    assert verdicts == ["inconclusive", "non-inferior", "inferior"]


def test_holm_by_hand():
    assert stats.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_pass_k_is_the_share_of_k_subsets_that_all_succeed():
    trials = [[1, 1, 0, 1], [1, 1, 1], [0, 0, 0, 1, 0]]
    hits, sizes = np.array([(sum(t), len(t)) for t in trials]).T
    for k in (1, 2, 3):
        expected = np.mean([np.mean([all(subset) for subset in combinations(t, k)]) for t in trials])
        assert stats.pass_k(hits, sizes, k) == pytest.approx(expected)


def test_the_ratio_test_agrees_with_enumeration():
    a = np.array([[0, 3], [1, 2], [0, 1], [0, 0], [0, 4], [1, 3], [0, 1]])
    b = np.array([[2, 2], [1, 1], [1, 1], [1, 2], [1, 3], [0, 1], [1, 1]])

    def gap(swapped):
        first, second = (np.where(np.array(swapped)[:, None], x, y).sum(0) for x, y in ((b, a), (a, b)))
        return abs(first[0] / first[1] - second[0] / second[1])

    gaps = np.array([gap(swapped) for swapped in product((False, True), repeat=len(a))])
    assert stats.ratio_p(a, b) == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12), abs=0.01)


def test_a_mean_has_students_interval():
    values = np.array([0.1, -0.2, 0.4, 0.0, 0.3])
    assert stats.mean(values)[1:] == pytest.approx(scipy.stats.ttest_1samp(values, 0).confidence_interval())


def test_holm_agrees_with_statsmodels_and_collects_no_garbage(monkeypatch):
    chance = np.random.default_rng(0)
    families = [chance.choice([0.001, 0.01, 0.04, 0.3, 1], size) for size in (1, 2, 5, 40)]
    expected = [multipletests(p, method="holm")[1] for p in families]
    monkeypatch.setattr("gc.collect", pytest.fail)
    for p, adjusted in zip(families, expected, strict=True):
        assert stats.holm(p) == pytest.approx(adjusted)
