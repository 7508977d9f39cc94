"""What an explanation is made of. Every string here is plain text, never markup."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """The sentence that comes first, and stands out."""

    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Rows of text under a header.

    The first `text_columns` columns hold words and are aligned left. The rest hold numbers and are
    aligned right. `footer` rows, such as n and R², go under a rule. A table with a `note` stands
    on its own, as in a journal: it may have a `caption`, and its decimal points are aligned.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    footer: Sequence[Sequence[str]] = ()
    text_columns: int = 1
    caption: str = ""
    note: str = ""

    def split(self, cell: str) -> tuple[str, str]:
        """A number's cell up to its last digit, and the stars or parenthesis that hang beyond."""
        found = self.note and re.fullmatch(r"(\(?[−\d.,]+)(\)|\*+)", cell)
        return (found[1], found[2]) if found else (cell, "")


Block = str | Answer | Heading | Bullets | Table
"""A bare string is a paragraph."""


def unstressed(blocks: Iterable[Block]) -> list[Block]:
    """With each answer as a plain paragraph, to follow another answer."""
    return [block.text if isinstance(block, Answer) else block for block in blocks]
