"""Blocks as LaTeX. Tables need the booktabs package."""

import re
from collections.abc import Iterable, Sequence

from dagovb.text.document import Answer, Block, Bullets, Heading, Table
from dagovb.text.plain import printable

_MATHS = {
    "→": r"\rightarrow", "←": r"\leftarrow", "↔": r"\leftrightarrow", "−": "-", "×": r"\times",
    "±": r"\pm", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "⊥": r"\perp", "²": "^2",
    "∞": r"\infty", "π": r"\pi", "γ": r"\gamma", "δ": r"\delta", "α": r"\alpha", "β": r"\beta",
    "Σ": r"\Sigma", "<": "<", ">": ">", "|": "|",
}  # fmt: skip
_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {letter: f"${command}$" for letter, command in _MATHS.items()}
    # After \\ or \item, a bare [ or * would be read as part of that command.
    | {letter: f"{{{letter}}}" for letter in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"`": r"\textasciigrave{}", "…": r"\ldots{}"}
)
_LONGEST_UNWRAPPED_CELL = 40


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def escape(text: str) -> str:
    text = printable(text).translate(_ESCAPES).replace("--", "-{}-")
    return re.sub(r"(?<![\w}])-(?=\d)", "$-$", text)


def _block(block: Block) -> str:
    match block:
        case Answer(text):
            return rf"\textbf{{{escape(text)}}}"
        case Heading(text):
            return rf"\subsection*{{{escape(text)}}}"
        case Bullets(items):
            lines = [rf"\item {escape(item)}" for item in items]
            return "\n".join([r"\begin{itemize}", *lines, r"\end{itemize}"]) if items else ""
        case Table():
            return _table(block)
    return escape(block)


def _table(table: Table) -> str:
    columns = list(zip(table.header, *table.rows, strict=True))
    wraps = [max(map(len, cells)) > _LONGEST_UNWRAPPED_CELL for cells in columns]
    layout = "".join(
        "r" if index >= table.text_columns
        else rf"p{{{0.55 / sum(wraps):.2f}\linewidth}}" if wrap
        else "l"
        for index, wrap in enumerate(wraps)
    )  # fmt: skip
    footer = [r"\midrule", *map(_row, table.footer)] if table.footer else []
    lines = [r"\toprule", _row(table.header), r"\midrule", *map(_row, table.rows), *footer]
    tabular = [rf"\begin{{tabular}}{{{layout}}}", *lines, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([r"\begin{center}", *tabular, r"\end{center}"])


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
