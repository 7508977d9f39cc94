"""The blocks of code in Markdown and in Jupyter's notebooks."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dagovb.errors import DagovbError

_FENCE = r"(?m)^[ \t]*+(`{3,}+|~{3,}+)[ {]*+(\w*+).*\n((?:(?![ \t]*+\1).*\n?)*+).*"


class Block(NamedTuple):
    """`language` is the word after the fence, or "code" for a script or a notebook's cell."""

    line: int
    language: str
    text: str


def plain_lines(text: str) -> str:
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    return "\n".join(line.rstrip(" \t") for line in lines)


def fenced_blocks(text: str, line: int = 1) -> Iterator[Block]:
    """`line` is the number of the text's first line."""
    counted = 0
    for fence in re.finditer(_FENCE, text):
        line, counted = line + text.count("\n", counted, fence.start(3)), fence.start(3)
        yield Block(line, fence[2].lower(), fence[3])


def is_notebook(text: str) -> bool:
    return bool(re.match(r'\s*+\{\s*+"(cells|metadata|nbformat\w*+)"\s*+:', text))


class Notebook:
    """Its `blocks` have their lines counted through all the cells. Outputs are left out."""

    def __init__(self, text: str) -> None:
        try:
            cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(text)["cells"]]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise DagovbError(
                "This is not the JSON of a notebook with cells. Save it again from Jupyter."
            ) from None
        self.blocks: list[Block] = []
        self._first_lines = [1]
        for kind, source in cells:
            line, lines = self._first_lines[-1], plain_lines(source) + "\n"
            if kind == "code":
                self.blocks.append(Block(line, "code", lines))
            elif kind == "markdown":
                self.blocks += fenced_blocks(lines, line)
            self._first_lines.append(line + lines.count("\n"))

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """Restate the lines that an error names as the user sees them, cell by cell."""

        def in_cell(found: re.Match[str]) -> str:
            line = int(found[2])
            cell = bisect_right(self._first_lines, line)
            return f"{found[1]} {line - self._first_lines[cell - 1] + 1} of cell {cell}"

        try:
            yield
        except DagovbError as error:
            message = re.sub(r"(^Line|\bline(?= \d+\))) (\d+)", in_cell, str(error))
            raise DagovbError(message) from None
