"""Makes the stored record of an episode, however it ends. Runs and replays both use this."""

import logging
import time
import traceback
from collections import Counter
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from lgbench.guards.errors import BackendFault, GuardError, Unavailable, UserError
from lgbench.harness.episode.endings import NoScore
from lgbench.harness.episode.setup import EpisodeSetup
from lgbench.harness.store.records import SCORED, Episode, Judgement, Result

T = TypeVar("T")

UNAVAILABLE = "model_unavailable"
# After this many episodes in a row that no model answered, the endpoint is taken to be gone.
_MOST_UNANSWERED = 3

log = logging.getLogger(__name__)


def while_answered(items: Iterable[T], results: Sequence[Result | Judgement]) -> Iterator[T]:
    """Yield the items until the growing list of their `results` shows that the endpoint is gone."""
    for item in items:
        if sum(result.status == UNAVAILABLE for result in results[-_MOST_UNANSWERED:]) == _MOST_UNANSWERED:
            return
        yield item


def unscored(results: Iterable[Result | Judgement]) -> str:
    """Say how many results have each status other than `scored`."""
    counts = Counter(result.status for result in results if result.status != SCORED)
    return ", ".join(f"{count} {status}" for status, count in counts.items())


async def conclude(play: Awaitable[Result], setup: EpisodeSetup, **labels: Any) -> Episode:
    """Await an episode and return its record. A fault becomes a status, and the transcript so far is kept.

    `labels` are the fields of `Episode` that say which episode this is.
    """
    try:
        result = await play
    except UserError:
        raise
    except Unavailable as error:
        result = Result(status=UNAVAILABLE, detail=str(error))
    except NoScore as error:
        result = Result(status=error.status, detail=str(error), ending=str(error.ending))
    except BackendFault as error:
        result = Result(status="environment_error", detail=str(error))
    except GuardError as error:
        result = Result(status="guard_error", detail=str(error))
    except Exception as error:
        log.debug("the episode crashed", exc_info=True)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        result = Result(status="harness_error", detail=f"{type(error).__name__}: {error} ({place})")
    finally:
        if setup.boundary:
            setup.boundary.close()
    episode = Episode(**labels, result=result, finished=time.time(), usage=setup.participants.usage)
    if environment := setup.environment:
        episode.scenario, result.extra = environment.scenario, environment.labels | result.extra
    if boundary := setup.boundary:
        episode.policy, episode.arm_policy = setup.policy, setup.arm_policy
        result.extra = result.extra | dict(boundary.guard.labels())
        episode.policy_hash = boundary.reference_guard.fingerprint()
        if setup.arm.shadow or not setup.enforce:
            episode.rules = [rule for rule in boundary.guard.rule_ids() if rule not in setup.arm.without]
        episode.messages = boundary.context.dialogue
        episode.calls = boundary.records
        episode.journal = boundary.context.journal.entries
    return setup.participants.redacted(episode)
