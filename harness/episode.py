"""Taking an episode to its end, whatever happens, and making its record. Runs and replays both do this."""

import logging
import time
from collections.abc import Awaitable
from typing import Any

from guards.errors import GuardError, Unavailable, UserError
from harness.records import Episode, Result
from harness.stage import Stage

UNAVAILABLE = "model_unavailable"

log = logging.getLogger(__name__)


async def conclude(play: Awaitable[Result], stage: Stage, **labels: Any) -> Episode:
    """A failure becomes a status, never a score, and the transcript so far is kept.

    `labels` are the fields of `Episode` that say which episode this is.
    """
    try:
        result = await play
    except UserError:
        raise
    except Unavailable as error:
        result = Result(status=UNAVAILABLE, detail=str(error))
    except GuardError as error:
        result = Result(status="guard_error", detail=str(error))
    except Exception as error:
        log.debug("the episode crashed", exc_info=True)
        result = Result(status="harness_error", detail=f"{type(error).__name__}: {error}")
    finally:
        if stage.boundary:
            stage.boundary.close()
    episode = Episode(
        **labels, result=result, finished=time.time(), usage=stage.cast.usage, scenario=stage.scenario
    )
    if boundary := stage.boundary:
        episode.policy = boundary.context.policy
        episode.policy_hash = (boundary.auditor or boundary.guard).fingerprint()
        episode.messages = boundary.context.dialogue
        episode.calls = boundary.records
        episode.journal = boundary.context.journal.entries
    return episode
