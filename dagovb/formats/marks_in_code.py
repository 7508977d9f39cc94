"""What code says beside a graph: latents(g) <- "u", or CausalModel(treatment="x")."""

from collections.abc import Iterable

from dagovb.errors import DagovbError
from dagovb.formats.dagify import decorate
from dagovb.formats.draft import Draft
from dagovb.formats.scripts import Piece, Script

_SETTERS = {
    "exposures": "treatment",
    "outcomes": "outcome",
    "latents": "latent",
    "adjustedNodes": "adjusted",
}


def states_marks(piece: Piece) -> bool:
    if piece.kind != "call":
        return False
    if piece.text in (*_SETTERS, "coordinates"):
        return bool(piece.assigned())
    return piece.text == "setVariableStatus" or bool(_ends_named(piece))


def add_marks(draft: Draft, calls: Iterable[Piece], script: Script) -> None:
    """Each of the calls `states_marks`. A setter replaces what was set before it."""
    settings = {}
    for call in calls:
        if call.text == "setVariableStatus":
            raise DagovbError(f"Line {call.line}: Put these marks in the graph, as in u [latent].")
        for mark, pieces in _ends_named(call).items():
            if script.value(pieces):
                draft.mark(script.names(pieces, mark), mark)
        settings[call.text] = call.assigned()
    for name, mark in _SETTERS.items():
        if name in settings:
            draft.unmark(mark)
            draft.mark(script.names(settings[name], mark), mark)
    if "coordinates" in settings:
        decorate(draft, "coords", script.value(settings["coordinates"]), upward=False)


def _ends_named(call: Piece) -> dict[str, list[Piece]]:
    arguments = call.arguments() if call.text.endswith(("CausalModel", ".parse")) else ()
    return {key: pieces for key, pieces in arguments if key in ("treatment", "outcome")}
