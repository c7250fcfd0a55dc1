"""What a check can expect of an answer. A failure says what is off, and never what is right.

``what`` names the thing judged, as the start of a sentence: "Your density". ``wrong`` pairs the
values that known slips give with their advice: a dict, or a list of (value, advice).

Each test of a simulation rejects a right answer with probability ``FALSE_ALARM`` at most
(``estimate`` and ``mean`` by a normal approximation, with a wider margin to pay for it).

The sheets that students keep call these functions, so their signatures must not change.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

FALSE_ALARM = 1e-6
STANDARD_ERRORS = 5.5  # a normal strays this far 4 times in 100 million
SAME_SEED = "Does each use the same seed? Make one generator, outside the loop."

type Slips = Mapping[Any, str] | Iterable[tuple[Any, str]]


def that(condition: Any, advice: str) -> None:
    """Fail with the advice unless the condition holds."""
    if not condition:
        raise AssertionError(advice)


def equal(value: Any, right: Any, what: str, wrong: Slips = ()) -> None:
    """Expect a word, a truth value, a set or a list. Words ignore case and outer spaces."""

    def matches(other: Any) -> bool:
        if isinstance(other, str):
            return isinstance(value, str) and value.strip().lower() == other.strip().lower()
        if isinstance(other, set | frozenset | list | tuple):
            iterable = isinstance(value, Iterable) and not isinstance(value, str)
            return iterable and type(other)(value) == other
        return isinstance(value, type(other) | np.generic | int | float) and bool(value == other)

    if not matches(right):
        advice = next((advice for slip, advice in _pairs(wrong) if matches(slip)), "")
        raise AssertionError(f"{what} is not right. {advice}".strip())


def close(
    value: Any, right: Any, what: str, wrong: Slips = (), *, rel: float = 1e-3, tol: float = 1e-9
) -> None:
    """Expect numbers within ``tol + rel * |right|``. A dict or Series is matched by label.

    >>> close(0.25, 0.5, "Your density", {0.25: "Is each pair counted twice?"})
    Traceback (most recent call last):
    AssertionError: Your density is 0.25, which is not right. Is each pair counted twice?
    """
    labels = list(right.keys()) if _labelled(right) else None
    found = _numbers(value, what, labels)
    target = _numbers(right, "The check's own value", labels)
    if target.ndim == 0 and found.size == 1:
        found = found.reshape(())
    shape = f"have shape {target.shape}" if target.ndim else "be one number"
    that(found.shape == target.shape, f"{what} should {shape}, but has shape {found.shape}.")

    def matches(other: Any) -> bool:
        other = _numbers(other, "A known slip", labels if _labelled(other) else None)
        return other.shape == found.shape and np.allclose(found, other, rel, tol, equal_nan=True)

    if not matches(target):
        advice = next((advice for slip, advice in _pairs(wrong) if matches(slip)), "")
        off = np.sum(~np.isclose(found, target, rel, tol, equal_nan=True))
        fault = (
            f"is off in {off} of its {found.size} entries"
            if found.ndim
            else f"is {found:.6g}, which is not right"
        )
        raise AssertionError(f"{what} {fault}. {advice}".strip())


def estimate(value: Any, right: Any, what: str, wrong: Slips = (), *, se: float) -> None:
    """Expect a Monte Carlo estimate whose standard error, by any right method, is at most se."""
    close(value, right, what, wrong, rel=0, tol=STANDARD_ERRORS * se)


def mean(
    draws: Any, right: float, what: str, wrong: Slips = (), *, sd: float, at_least: int = 100
) -> None:
    """Expect independent draws with this mean. ``sd`` is the true deviation of one draw."""
    found = _numbers(draws, what).ravel()
    that(found.size >= at_least, f"{what}: {at_least} draws are needed, not {found.size}.")
    that(np.ptp(found) != 0, f"{what}: all draws are the same. {SAME_SEED}")
    average = f"The mean of {what[0].lower()}{what[1:]}"
    # A slip that multiplies the draws multiplies their spread too, so they are judged by their own.
    value, reach = found.mean(), STANDARD_ERRORS * found.std() / found.size**0.5
    slips = [(value if abs(value - slip) < reach else slip, say) for slip, say in _pairs(wrong)]
    estimate(value, right, average, slips, se=sd / found.size**0.5)


def proportion(value: Any, right: float, what: str, wrong: Slips = (), *, trials: int) -> None:
    """Expect the share of successes in at least so many independent trials: a binomial test."""
    low, high = _binomial_range(trials, right, FALSE_ALARM)
    found = _numbers(value, what)
    that(found.size == 1, f"{what} should be one number, but has shape {found.shape}.")
    share = found.item()
    if not low <= share <= high:
        ranges = ((_binomial_range(trials, slip, FALSE_ALARM), say) for slip, say in _pairs(wrong))
        alike = f"Every trial ended alike. {SAME_SEED}" * (share in (0, 1))
        advice = next((say for (start, end), say in ranges if start <= share <= end), alike)
        raise AssertionError(f"{what} is {share:.4g}, further off than chance allows. {advice}")


def frequencies(
    draws: Iterable[Any], right: Mapping[Any, float], what: str, advice: str = ""
) -> None:
    """Expect independent draws with these probabilities: a binomial test of each outcome."""
    counts = Counter(draws)
    that(counts, f"{what}: there are no draws.")
    for outcome in [*counts, *right]:
        low, high = _binomial_range(counts.total(), right.get(outcome, 0), FALSE_ALARM / len(right))
        share = counts[outcome] / counts.total()
        how = "often" if share > high else "seldom"
        that(low <= share <= high, f"{what}: {outcome} comes up too {how}. {advice}".strip())


def _binomial_range(trials: int, p: float, level: float) -> tuple[float, float]:
    """Bound a binomial share, but for the given probability. A non-probability bounds itself."""
    from scipy.special import bdtr  # a tenth of the import time of scipy.stats

    if not 0 < p < 1:
        return p, p
    low, high = np.searchsorted(bdtr(np.arange(trials + 1), trials, p), [level / 2, 1 - level / 2])
    return low / trials - 1e-12, high / trials + 1e-12


def _pairs(wrong: Slips) -> Iterable[tuple[Any, str]]:
    return wrong.items() if isinstance(wrong, Mapping) else wrong


def _labelled(value: Any) -> bool:
    return isinstance(value, Mapping) or (hasattr(value, "keys") and np.ndim(value) == 1)


def _numbers(value: Any, what: str, labels: list[Any] | None = None) -> np.ndarray:
    """Turn an answer into an array of floats, in the order of the labels."""
    that(value is not None, f"{what} is None. Is a `return` missing?")
    if isinstance(value, list) and any(entry is None for entry in value):
        raise AssertionError(f"{what}: an entry is None. Is a `return` missing?")
    if value is ...:
        raise NotImplementedError
    if labels is not None:
        that(_labelled(value), f"{what} should be a dict or a Series, with labels.")
        for label in labels:
            that(label in value, f"{what} has no entry for {label!r}.")
        that(len(value) == len(labels), f"{what} has {len(value)} entries: too many.")
        value = [value[label] for label in labels]
    try:
        return np.array(value.toarray() if hasattr(value, "toarray") else value, dtype=float)
    except (TypeError, ValueError):
        raise AssertionError(f"{what} should be numeric, not {type(value).__name__}.") from None
