"""Finds one episode in a run's folder."""

from itertools import chain
from pathlib import Path

from lgbench.analysis.episode import View, view_of
from lgbench.analysis.episode.findings import label_findings
from lgbench.analysis.labelling.outcomes import FILE
from lgbench.analysis.runs import load
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode
from lgbench.harness.store.reporting import reporting_of
from lgbench.harness.store.verdicts import default_judgements, settle


def look_up(folder: Path, name: str) -> tuple[Episode, View]:
    """Return the episode whose id starts with `name`, and its view. Raises `UserError` unless there is one.

    The rest of the run is loaded only if there are labels, which may name their calls in many ways.
    """
    store = Store(folder)
    episode = store.episode(name)
    judgement = default_judgements(store).get(episode.id)
    view = view_of(settle(episode, judgement), judgement, reporting_of(episode.benchmark, store.settings()))
    if episode.expect or (folder / FILE).exists():
        labels = load(folder).labels
        view.findings += chain.from_iterable(label_findings(labels[labels.episode == episode.id]).values())
    return episode, view
