"""Makes an arm of each recorded run in which somebody else's guard stopped a call."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Container
from pathlib import PurePath

from lgbench.harness.recordings.finder import Run
from lgbench.harness.replay.logged import name_arm
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import OTHER_GUARD, Episode
from lgbench.harness.support.documents import stem


def _arms(runs: Collection[Run]) -> dict[Run, str]:
    """Name each guard after its file, since two files may have had two guards."""
    stems = Counter(stem(path) for path in {run.input for run in runs})

    def name(path: str) -> str:
        return stem(path) if stems[stem(path)] == 1 else f"{PurePath(path).parent.name}/{stem(path)}"

    return {run: f"{OTHER_GUARD} ({name(run.input)})" if run.input else OTHER_GUARD for run in runs}


def name_stated_guard(episode: Episode, guard: str) -> None:
    """Put an episode under the guard that its log names. With none of ours, it stands as it was played."""
    unguarded = episode.arm == "none"
    name_arm(episode, arm := f"{OTHER_GUARD} ({guard})")
    episode.arm = arm if unguarded else episode.arm


def name_other_guards(
    store: Store, guarded: Collection[Run], own_files: Container[str], is_new: Callable[[Episode], bool]
) -> None:
    """Store the episodes of the `guarded` runs again, under their own arms.

    That includes those in which the guard stopped nothing. `own_files` are the files of one episode each.
    """
    arms = _arms(guarded)
    for episode in filter(is_new, store.episodes()):
        if episode.arm.startswith(OTHER_GUARD):  # Its log named its guard.
            continue
        if arm := arms.get(Run("" if episode.input in own_files else episode.input, episode.model)):
            name_arm(episode, arm)
            episode.finished = time.time()
            store.add(episode)
