"""Completes the success of stored episodes with the verdicts that `lgbench judge` gave afterwards."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode, Judgement


def busiest_judge(judgements: Iterable[Judgement]) -> str | None:
    """Return the judge that read the most episodes, which is the one that is shown by default."""
    counts = Counter(judgement.judge for judgement in judgements)
    return max(sorted(counts), key=counts.__getitem__, default=None)


def settle(episode: Episode, judgement: Judgement | None) -> Episode:
    """Put a verdict into the episode's success, if that waits for one. A verdict that it has stands."""
    result = episode.result
    rest_passes = result.success is not False and (result.deterministic_success or result.success)
    if judgement and judgement.assertions_met is not None and rest_passes and not result.assertions_judge:
        result.success, result.deterministic_success = judgement.assertions_met, True
        result.assertions_judge = judgement.judge
        result.extra = result.extra | {"assertions_met": judgement.assertions_met}
    return episode


def default_judgements(store: Store) -> dict[str, Judgement]:
    """Return the default judge's judgements, by episode."""
    judge = busiest_judge(judgements := store.judgements())
    return {judgement.episode: judgement for judgement in judgements if judgement.judge == judge}


def settled_episodes(store: Store) -> Iterator[Episode]:
    """Yield `store.episodes()`, each with the default judge's verdict."""
    by_episode = default_judgements(store)
    return (settle(episode, by_episode.get(episode.id)) for episode in store.episodes())
