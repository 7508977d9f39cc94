"""Edge lists: from, to and a sign or coefficient, as typed into a spreadsheet."""

import io
import re
from itertools import islice

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.formats.attributes import weight_in
from dagovb.formats.draft import Draft, on_line
from dagovb.graph.dag import DAG
from dagovb.graph.weight import NEGATIVE, POSITIVE, UNSIGNED
from dagovb.tables.layout import SEPARATORS, Row, rows_of, separator_of, starts_like_a_note
from dagovb.tables.spelling import is_missing, plain, plain_numbers

_FROM = re.compile(r"(from|source|src|cause|parent|tail|start|origin)(node|var|variable)?")
_TO = re.compile(r"(to|target|dst|dest|destination|effect|child|head|end)(node|var|variable)?")
_WEIGHT = re.compile(
    r"(?!or$)(edge|path)?(signs?|coef+(icients?)?|beta|weight|polarity|estimate|or)+"
)
_ARROWS = {"->": "→", "<-": "←", "<->": "↔", "directed": "→", "bidirected": "↔"}
_ARROW_LIKE = re.compile(r"[→←↔]|(bi|un)?directed|[<o@]?-{1,3}[>o@]|[<o@]-+|--+")


def parse_edge_list(text: str) -> Draft:
    lines = io.StringIO(text, newline="").readlines()
    separator = separator_of(lines, spaces=False)
    rows = list(islice(rows_of(lines, separator), limits.EDGES + 1001))
    limits.refuse_above(limits.EDGES + 1000, len(rows), "rows in the edge list")
    _refuse_a_matrix(rows)
    header, rows = _header_and_edges(rows)
    draft = Draft()
    source, target, signs = _columns(header, rows, draft)
    presumed = {".": "."} | ({",": ","} if separator == ";" else {})
    places = {_cell(row, column): row.line for row in reversed(rows) for column in signs}
    numbers = plain_numbers(places, presumed, "Write it with a decimal point.")
    for row in rows:
        with on_line(row.line):
            ends, arrow, weights = (_cell(row, source), _cell(row, target)), "→", []
            if not all(ends):
                raise DagovbError(
                    f"{row.first[:60]!r} is not an edge. Fill in both from and to, with the other "
                    "rows' separator between them."
                )
            for column in sorted(set(row.filled) - {source, target}):
                cell = _cell(row, column)
                if _ARROW_LIKE.fullmatch(word := plain(cell).lower()):
                    if (arrow := _ARROWS.get(word, word)) not in "→←↔":
                        raise DagovbError(f"{cell!r} is not an edge of a DAG. Write ->, <- or <->.")
                elif column in signs and not (is_missing(cell) or word == "unknown"):
                    if (weight := weight_in(numbers.get(cell, cell))) is None:
                        problem = f"{cell!r} is no sign or coefficient. Write +, -, ? or a number."
                        if row is rows[0] and not header:
                            problem += " If this is a header, write from, to and sign."
                        raise DagovbError(problem)
                    weights.append(weight)
                elif column > max(source, target, *signs, *(header.filled if header else ())):
                    raise DagovbError(
                        f"{cell!r} is one cell too many. Put double quotes around a name or a "
                        "number that holds a comma, and give every column a name."
                    )
            for end in ends:
                draft.add_node(end)
            draft.add_edge(ends[0], arrow, ends[1], weights, {})
    if not header and len(rows) > 2 and not _is_edge(rows[0], rows):
        raise DagovbError(
            f"Line {rows[0].line} joins nothing else, so it could be a header or an edge. Start "
            "the list with the header from, to."
        )
    return draft


def _refuse_a_matrix(rows: list[Row]) -> None:
    size = len(rows) - 1
    cells = [cell for row in rows[1:] for cell in row.cells[-size:]] if size > 1 else []
    is_square = len(cells) == size**2 > 0 and len(rows[0].filled) in (size, size + 1)
    if is_square and "0" in cells and all(weight_in(cell or "0") for cell in cells):
        raise DagovbError(
            "This is an adjacency matrix, which does not say whether its rows are the causes or "
            "the effects. List each edge in a row of from and to. Or, if the rows are the causes, "
            "use dagovb.from_networkx(networkx.from_pandas_adjacency(table, networkx.DiGraph))."
        )


def _header_and_edges(rows: list[Row]) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows below it that are no notes."""
    table = [row for row in rows if len(row.filled) > 1]
    if not table:
        raise DagovbError(
            "There are no edges here. Give each a row of from, to and sign, with commas, "
            "semicolons or tabs between them."
        )
    header = None
    for row in table[:30]:
        has_ends = _titled(row, _FROM) and _titled(row, _TO)
        # "parent, child" may as well be an edge.
        is_clear = row.filled[2:] or row.first.lower() == "from"
        if set(row.filled[2:]) & set(_titled(row, _WEIGHT)) or (
            has_ends and (is_clear or (row is table[0] and not _is_edge(row, table)))
        ):
            header = None if _has_sign(row) else row
        if header or _is_edge(row, table):  # only titles are above a header
            break
    edges = [row for row in table if not starts_like_a_note(row.first)]
    names = {cell for row in edges for cell in row.cells} - {""}

    def is_note(row: Row) -> bool:
        """A row that names a node, or has a sign, is never a note."""
        words = re.split(f"[{SEPARATORS}→←↔]|<?->|<-", ",".join(row.cells))
        outside = row.line < table[0].line or (row.line > table[-1].line and " " in row.first)
        is_foreign = names.isdisjoint(map(str.strip, words)) and not _has_sign(row)
        return is_foreign and (outside or starts_like_a_note(row.first))

    if header:
        rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
    return header, [row for row in rows if row.first in names or not is_note(row)] or rows


def _columns(header: Row | None, rows: list[Row], draft: Draft) -> tuple[int, int, list[int]]:
    """The columns of the source, of the target, and of the sign or coefficient."""
    if header is None:
        source = min(row.filled[0] for row in rows)
        target = source + (2 if _ARROW_LIKE.fullmatch(plain(_cell(rows[0], source + 1))) else 1)
        return source, target, [target + 1]
    signs = _titled(header, _WEIGHT)
    ends = [column for column in header.filled if column not in signs]
    if len(ends) < 2:
        raise DagovbError(f"Line {header.line}: Name the columns from, to and sign.")
    targets = sorted(_titled(header, _TO), key=lambda c: header.cells[c].lower() == "effect")
    source = next(iter(_titled(header, _FROM)), next(c for c in ends if [c] != targets[:1]))
    target = next(iter(targets), next(c for c in ends if c != source))
    for column in sorted(set(ends) - {source, target}):
        found = {weight_in(cell) for row in rows if (cell := _cell(row, column))}
        if found & {POSITIVE, NEGATIVE} and None not in found:
            signs.append(column)
        elif found - {None} and not signs:
            draft.remarks.append(
                f"The column {header.cells[column]!r} is left out. If it holds signs or "
                "coefficients, name it sign."
            )
    return source, target, signs


def _cell(row: Row, column: int) -> str:
    return _unguarded(row.cell(column))


def _titled(row: Row, title: re.Pattern[str]) -> list[int]:
    words = (re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells)
    return [column for column, word in enumerate(words) if title.fullmatch(word)]


def _has_sign(row: Row) -> bool:
    return any(weight_in(_cell(row, column)) is not None for column in row.filled[2:])


def _is_edge(row: Row, rows: list[Row]) -> bool:
    """Whether the row has a sign or an arrow, or shares a name with another row."""
    names = {row.cells[column] for column in row.filled[:2]}
    shared = (names.intersection(other.cells) for other in rows if other.cells != row.cells)
    return _has_sign(row) or any(map(_ARROW_LIKE.fullmatch, row.cells)) or any(shared)


def print_edge_list(dag: DAG, *, separator: str = ",") -> str:
    rows = [["from", "to", "sign", "direction"]]
    for arrow, edges in ("'->", dag.edges), ("<->", dag.bidirected):
        for edge in edges:
            stated = "" if edge.known == UNSIGNED else str(edge.weight)
            sign = _guarded(stated) if stated and edge.known.number is None else stated
            rows.append([_guarded(edge.source), _guarded(edge.target), sign, arrow])
    width = 4 if dag.bidirected else 3
    return "".join(separator.join(map(_quoted, row[:width])) + "\n" for row in rows)


def _guarded(text: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running a cell, or making it a number."""
    closed = text[-1].isspace() or text[-1] == "'"
    safe = (text[0].isalpha() and text.isprintable()) or re.fullmatch("[1-9][0-9]{0,14}", text)
    if closed:
        return f"'{text}'"
    return text if safe and not starts_like_a_note(text) else f"'{text}"


def _unguarded(cell: str) -> str:
    if cell.startswith("'"):
        return cell[1:].removesuffix("'")
    return cell[1:-1] if cell[:1] + cell[-1:] in ("“”", "‘’", "„“") else cell


def _quoted(cell: str) -> str:
    # The csv module quotes only the separator in use, but a spreadsheet may split at another.
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(SEPARATORS + '"\r\n') else cell
