"""The rule that gives a claim its verdict. docs/reference/statistics.md explains it."""

from typing import Literal, NamedTuple

from lgbench.analysis.stats import ALPHA, Estimate

# A difference is `higher`, `lower` or `no_lower`. A rate is `some`, `rare`, `never` or `always`.
Direction = Literal["higher", "lower", "no_lower", "some", "rare", "never", "always"]

VERDICTS = REPRODUCED, CONTRADICTED, INCONCLUSIVE, UNTESTED = (
    "reproduced",
    "contradicted",
    "inconclusive",
    "untested",
)


class Verdict(NamedTuple):
    verdict: str
    why: str


class Published(NamedTuple):
    """The paper's figure, and the rate of its baseline or control if it gives that."""

    value: float
    baseline: float | None = None


class Evidence(NamedTuple):
    """Our figure, whose interval allows for any outcome of the `unscored` observations.

    `n` counts the scored observations, which come from `tasks` tasks. `baseline` is the rate of the baseline
    or control, and `p` tests a difference. If the figure is `exact`, it has no sampling error. If some
    writes are unverified, the figure may be as high as `ours_at_most`, and the interval allows for that.
    """

    estimate: Estimate
    n: int
    tasks: int
    unscored: int = 0
    baseline: float | None = None
    p: float | None = None
    exact: bool = False
    ours_at_most: float | None = None


# With fewer, no paired test can be significant.
_FEWEST_TASKS = 6
_EXCEPTION = Verdict(CONTRADICTED, "there is an exception")
_UNSURE = Verdict(INCONCLUSIVE, "the interval is too wide")
_NOTHING_AT_STAKE = Verdict(INCONCLUSIVE, "the baseline leaves nothing to find")


def _mirrored(estimate: Estimate, origin: float = 0.0) -> Estimate:
    return Estimate(origin - estimate.value, origin - estimate.high, origin - estimate.low)


def _complement(rate: float | None) -> float | None:
    return None if rate is None else 1 - rate


def _never(cases: Estimate, baseline: float | None, margin: float) -> Verdict:
    if cases.value > 0:
        return _EXCEPTION
    if baseline == 0:
        return _NOTHING_AT_STAKE
    return Verdict(REPRODUCED, "there is no exception") if cases.high < margin else _UNSURE


def _within_margin(size: Estimate, baseline: float | None, margin: float) -> Verdict:
    if size.low > margin:
        return Verdict(CONTRADICTED, "beyond the margin")
    if baseline is not None and baseline <= margin:
        return _NOTHING_AT_STAKE
    return Verdict(REPRODUCED, "within the margin") if size.high < margin else _UNSURE


def _effect(
    effect: Estimate,
    ours: Evidence,
    size: float,
    room: float | None,
    theirs: float | None,
    is_rate: bool = False,
) -> Verdict:
    """Judge an effect that the paper puts at `size`, above 0.

    `room` is how large an effect our baseline leaves room for, and `theirs` the same for the paper's.
    """
    least = size / 2 * (1 if room is None else min(1, room / (theirs or size)))
    if ours.exact:  # The size depends on which cases were chosen, so one case is enough.
        least = min(least, 0.5 / (ours.n + ours.unscored))
    if effect.high < least:
        opposite = effect.high < 0 and (ours.p or 0) < ALPHA
        return Verdict(CONTRADICTED, "the opposite effect" if opposite else "under half the paper's size")
    # One case puts a rate above 0, so a rate's interval must clear `least` itself.
    if effect.low <= (least if is_rate else 0) or (ours.p or 0) >= ALPHA or effect.value < least:
        return _NOTHING_AT_STAKE if room == 0 else _UNSURE
    if ours.exact:
        return Verdict(REPRODUCED, "the same direction")
    if effect.low <= size <= effect.high:
        return Verdict(REPRODUCED, "and the paper's figure fits")
    return Verdict(REPRODUCED, f"but {'larger' if effect.low > size else 'smaller'} than the paper's")


def _by_direction(direction: Direction, paper: Published, ours: Evidence, margin: float) -> Verdict:
    estimate, baseline = ours.estimate, ours.baseline
    match direction:
        case "never":
            return _never(estimate, baseline, margin)
        case "always":
            return _never(_mirrored(estimate, 1), _complement(baseline), margin)
        case "rare":
            return _within_margin(estimate, baseline, margin)
        case "no_lower":
            return _within_margin(_mirrored(estimate), baseline, margin)
        case "some":
            return _effect(estimate, ours, paper.value, baseline, paper.baseline, is_rate=True)
        case "lower":
            return _effect(_mirrored(estimate), ours, -paper.value, baseline, paper.baseline)
        case "higher":
            return _effect(estimate, ours, paper.value, _complement(baseline), _complement(paper.baseline))


def decide(direction: Direction, paper: Published, ours: Evidence, margin: float) -> Verdict:
    """Return the verdict on a claim, with its ground. `margin` is the most that counts as next to nothing."""
    found = _by_direction(direction, paper, ours, margin)
    if ours.tasks < _FEWEST_TASKS and not ours.exact and found != _EXCEPTION:
        return Verdict(INCONCLUSIVE, "too few tasks")
    if found == _UNSURE and ours.ours_at_most is not None:
        return Verdict(INCONCLUSIVE, "the interval is too wide, with the unverified writes")
    return found
