"""Keeps credentials out of commands and configs."""

import re

from lgbench.guards.errors import UserError

_SECRET_SETTING = re.compile(
    r"(api[_-]?key|authorization|secret\w*|password|[._]token)['\"]?\s*[=:](?![\s'\"]*(\w+ )?\$\{oc\.env:)",
    re.I,
)
_SECRET_URL = re.compile(r"://[^/\s]*@|://[^\s?#]*[?#]")


def refuse_credentials(setting: str) -> None:
    """Raise `UserError` if `KEY=VALUE` spells out a credential, since commands and configs get shared."""
    key = setting.partition("=")[0]
    if _SECRET_SETTING.search(setting) or ("api_base" in key and _SECRET_URL.search(setting)):
        raise UserError(
            f"{key}: a config may hold no key, and an address no login or query. Put the key in "
            "OPENAI_API_KEY or the variable that the model's `key_env` names, or write ${oc.env:VARIABLE}."
        )
