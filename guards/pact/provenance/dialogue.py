"""Indexes the user's and the operator's messages, which are the only text that is always trusted."""

import re

from lgbench.guards.guard import Context
from lgbench.guards.pact.labels import SYSTEM, USER
from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.index import Index, Passage
from lgbench.guards.pact.provenance.intent import Intent, declines
from lgbench.guards.pact.provenance.memo import remembered

# A repository, as `acme/app`, `acme/app#12` or the address of one of its pages.
_REPOSITORY = re.compile(r"([\w-]+)/([\w.-]+?)(?:[#@].*)?|[\w-]+\.[\w.-]+/([\w-]+)/([\w.-]+?)(?:\.git|/.*)?")
_OWNER = text.word_set("owner org organization organisation namespace")
_NAME = text.word_set("repo repository")


@remembered
def _distinctive(prose: str) -> set[str]:
    return set(text.words(prose)) - text.COMMON_WORDS


class Dialogue:
    """`turns` are the user's. `before` has, for each, what the assistant had last said to them."""

    def __init__(self, context: Context) -> None:
        self.user, self.system = Index(), Index()
        self.intent = Intent()
        self.turns: list[str] = []
        self.before: list[str] = []
        self._answer = ""
        self._repositories: set[tuple[str, ...]] = set()
        self._messages = context.dialogue
        self._messages_read = 0
        self._words: set[str] = set()
        self._squashed = ""
        self._add_system(context.instructions)

    def _add_system(self, prose: str) -> None:
        self.system.add(Passage(prose, SYSTEM))
        self._squashed += f"{text.squash(prose)} "

    def read_new_messages(self) -> None:
        for message in self._messages[self._messages_read :]:
            if message.role == "system":
                self._add_system(message.text)
            elif message.role == "assistant" and message.text and not message.calls:
                self._answer = message.text
            elif message.role == "user" and message.text:
                self.turns.append(message.text)
                self.before.append(self._answer)
                if declines(message.text):
                    self.intent.decline(self._answer)
                self._answer = ""
                paths = (_REPOSITORY.fullmatch(token) for token in text.tokens(message.text) if "/" in token)
                self._repositories.update(tuple(filter(None, path.groups())) for path in paths if path)
                self.user.add(Passage(message.text, USER))
                self.intent.add_message(message.text)
                self._words.update(text.words(message.text))
                self._squashed += f"{text.squash(message.text)} "
        self._messages_read = len(self._messages)

    def contains(self, squashed: str) -> bool:
        return squashed in self._squashed

    def said(self, value: str) -> bool:
        """Whether the user gave this value, and it is not made up only of common words."""
        return any(self.user.containing(value)) and bool(_distinctive(value))

    def gave_part(self, argument: str, value: str) -> bool:
        """Whether the argument is a repository's owner or name, and the user gave it in `OWNER/NAME`."""
        words = set(text.words(argument)) if self._repositories else set()
        part = 0 if words & _OWNER else 1 if words & _NAME else None
        return part is not None and any(given[part] == value.lower() for given in self._repositories)

    def described(self, title: str) -> bool:
        """Whether the user spelt out a file's name, or used most of a title's words: two at least."""
        if "." in title.strip(".") and self.said(title):
            return True
        distinctive = _distinctive(title.rpartition(".")[0] or title)
        return len(distinctive & self._words) >= max(2, 2 * len(distinctive) / 3)

    def used(self, name: str) -> bool:
        """Whether the user used the words of a name, such as the field `passport_number`."""
        distinctive = set(text.words(name)) - {
            "number",
            "id",
            "body",
            "content",
            "text",
            "value",
            "description",
        }
        return bool(distinctive) and distinctive <= self._words
