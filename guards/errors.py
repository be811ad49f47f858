"""The errors that users are meant to read."""


class UserError(Exception):
    """Bad input or set-up. The message names the place, the cause and the remedy; no traceback is shown."""


class GuardError(Exception):
    """A guard could not decide. The call does not run."""


class Unavailable(Exception):
    """A model gave no answer, through no fault of its own. This is never a score, and is retried."""


class ModelFailure(Exception):
    """A model failed by itself, for instance by overflowing its context. This is scored, not retried."""
