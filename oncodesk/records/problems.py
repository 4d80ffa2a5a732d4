"""The two ways OncoDesk says that something is wrong."""

from dataclasses import dataclass


class Refusal(Exception):
    """An expected failure. Its message names the cause in the user's words and is shown as it is."""


@dataclass(frozen=True)
class Problem:
    """Something worth saying that does not stop the work. `code` is stable; `message` is for people."""

    code: str
    message: str


class BadValue(Refusal):
    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name
        """Of the field, as a command or a table writes it."""


class Conflict(Refusal):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"Someone else changed this {what} meanwhile, so yours was not saved. Check theirs and try again."
        )
