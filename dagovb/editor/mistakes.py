"""Errors and remarks as the page shows them, with the places in the text that they are about."""

import re
from collections.abc import Iterator
from itertools import pairwise

from dagovb.errors import did_you_mean
from dagovb.graph.dag import DAG

Span = tuple[int, int]

_MOST_SPANS = 100


def for_the_page(message: str) -> str:
    """The page has a menu where a function has an argument."""
    return re.sub(r"Name the column, as in columns=\{.*: \.\.\.\}", "Choose it below", message)


def spans(messages: list[str], text: str) -> list[Span]:
    """In the order of the text, and with no overlap."""
    kept: list[Span] = []
    for span in sorted({span for message in messages for span in _spans(message, text)}):
        if not kept or kept[-1][1] <= span[0]:
            kept.append(span)
    return kept[:_MOST_SPANS]


def slips(dag: DAG) -> Iterator[str]:
    """A misspelled treatment is a new node with no edges, and would be said to have no bias."""
    joined = {end for edge in dag.edges + dag.bidirected for end in edge[:2]}
    for role in "treatment", "outcome":
        for node in dag.marks[role]:
            if node not in joined and (guess := did_you_mean(node, joined)):
                yield f"The {role} {node!r} has no edges.{guess}"


def _spans(message: str, text: str) -> Iterator[Span]:
    lines = [line.span() for line in re.finditer("(?m)^.*$", text)]
    if place := re.match(r"Line (\d+)(?:, column (\d+))?", message):
        for start, end in lines[int(place[1]) - 1 :][:1]:
            if place[2]:
                start = min(start + int(place[2]) - 1, end)
                end = start + len(re.split(r"\s", text[start:end])[0])
            yield start, end
    elif cycle := re.search(r"has a cycle: (.*)\. Remove", message):
        arrows = list(pairwise(cycle[1].split(" → ")))
        for start, end in lines:
            if any(_states(text[start:end], *ends) for ends in arrows):
                yield start, end
    elif culprit := re.search(r"(?<!\w)'([^']+)'(?!\w)", message):
        yield from (found.span() for found in re.finditer(_word(culprit[1]), text))


def _states(line: str, source: str, target: str) -> bool:
    """Whether the line seems to have this arrow, either way round or as a formula."""
    orders = (source, "->|→", target), (target, "<-|←|~", source)
    for first, arrow, second in orders:
        start = re.search(_word(first), line)
        middle = start and re.compile(arrow).search(line, start.end())
        if middle and re.compile(_word(second)).search(line, middle.end()):
            return True
    return False


def _word(name: str) -> str:
    return rf"(?<!\w){re.escape(name)}(?!\w)"
