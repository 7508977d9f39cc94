"""The graph's file, and the others in its folder: opening them, and saving without loss."""

import hashlib
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagovb import limits
from dagovb.editor.rewriting import graph_in, is_dot, printed
from dagovb.errors import DagovbError
from dagovb.files import FilePath, expanded, replacing
from dagovb.formats import read, to_text

_NATIVE, _DOT = (".dag", ".dagitty", ".txt"), (".dot", ".gv")


class GraphFile:
    """The file named at the start, if any, and the one folder in which the page may open and save.

    A stamp stands for a file's contents. A save must show the stamp of what it replaces.
    If the named file is a script with several graphs, `which` is the name or the number of one.
    """

    def __init__(self, path: FilePath | None = None, which: str | None = None) -> None:
        self._named = None if path is None else _in_full(expanded(path))
        self._which = {self._named: which}
        self.folder = self._named.parent if self._named else Path.cwd()
        self._one_at_a_time = threading.Lock()
        if not self.folder.is_dir():
            raise DagovbError(f"Can't edit {path}, because there is no folder {self.folder}.")

    def open(self, name: str | None = None) -> dict[str, Any]:
        """The file of this name, or the one named at the start. "" gives a graph with no file.

        `target` is the name under which it is saved.
        """
        if name is None:
            name = self._named.name if self._named else ""
        if not name:
            return self._described(self.folder, "", None) | {"name": "", "target": ""}
        path = self.path_of(name)
        if path != self._named:
            _check_suffix(path)
        content = _content(path)
        which = self._which.get(path)
        text = "" if content is None else _text(path, content, which)
        if path.suffix.lower() in _NATIVE + _DOT and not (which or _is_foreign(text)):
            return self._described(path, text, content)
        # Such a file may hold more than the graph. With no stamp, it is never replaced unasked.
        target = path.with_suffix(".dag")
        remark = f"{name} is saved as {target.name}, which exists already. Open shows that file."
        return self._described(path, text, None) | {
            "target": target.name,
            "remark": remark if target != path and target.exists() else "",
        }

    def save(self, text: str, name: str, stamp: str | None) -> dict[str, Any]:
        """With the wrong stamp this gives a `conflict`, and the text that it would replace."""
        path = self.path_of(name)
        _check_suffix(path)
        with self._one_at_a_time:
            old = _content(path)
            if old is not None and _stamp(old) != stamp:
                state = "has changed on disk since you opened it" if stamp else "already exists"
                theirs = old.decode(errors="replace")
                return {"conflict": f"{name} {state}.", "stamp": _stamp(old), "theirs": theirs}
            ending = "\r\n" if old and b"\r\n" in old else "\n"
            content = text.replace("\n", ending).encode(errors="backslashreplace")
            with replacing(path) as file:
                file.write(content)
        return self._described(path, text, content)

    def graphs(self) -> list[dict[str, str]]:
        """The name and the key of each graph that the page may open. Few .txt files are graphs."""
        names = {"", *self.names_ending({*_NATIVE, *_DOT} - {".txt"})}
        names |= {self._named.name} if self._named else set()
        return [{"name": name, "key": self._key(self.folder / name)} for name in sorted(names)]

    def names_ending(self, suffixes: Collection[str]) -> list[str]:
        paths = (path for path in self.folder.glob("*") if path.suffix.lower() in suffixes)
        return sorted(path.name for path in paths if path.is_file() and not path.is_symlink())

    def path_of(self, name: str) -> Path:
        path = self.folder / name
        is_plain = name == path.name and name.isprintable() and not {*name} & {*"\\:"}
        if path != self._named and not (is_plain and not path.is_symlink()):
            raise DagovbError(f"The editor uses only plain files in {self.folder}. Give a name.")
        return path

    def _described(self, path: Path, text: str, content: bytes | None) -> dict[str, Any]:
        name, key = path.name, self._key(path)
        return {"name": name, "target": name, "text": text, "stamp": _stamp(content), "key": key}

    def _key(self, path: Path) -> str:
        """Tells the page which of the drafts that it keeps belongs to this graph."""
        return hashlib.sha256(bytes(path)).hexdigest() + (self._which.get(path) or "")


def as_saved(text: str, name: str) -> str:
    """The text in the notation of a file of this name."""
    dot = Path(name).suffix.lower() in _DOT
    return text if is_dot(text) is dot else printed(text, graph_in(text)[0], dot=dot)


def _in_full(path: Path) -> Path:
    """One spelling for each file, so that it has one draft from whichever folder it is named."""
    return path.absolute().parent.resolve() / path.name


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _NATIVE + _DOT:
        raise DagovbError(
            f"End the name {path.name!r} in .dag or .dot. Only those formats keep the whole graph, "
            "with its positions and comments."
        )


def _content(path: Path) -> bytes | None:
    try:
        limits.refuse_above(limits.EDITOR_REQUEST_BYTES, path.stat().st_size, f"bytes in {path}")
        if not path.is_file():
            raise DagovbError(f"{path} is not a plain file. Give the name of a graph file.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DagovbError(f"Can't read {path}: {error.strerror}.") from error


def _text(path: Path, content: bytes, which: str | None) -> str:
    """The file's own text, even with a mistake in it. A table is given in the native format."""
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise DagovbError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    if path.suffix.lower() in _NATIVE + _DOT and not which:
        return text
    dag = read(path, graph=which)
    with suppress(DagovbError):
        if graph_in(text)[0] == dag:
            return text
    return to_text(dag)


def _is_foreign(text: str) -> bool:
    """Whether it is a graph, but in neither DOT nor the native format."""
    try:
        return is_dot(text) is None and bool(graph_in(text)[0].nodes)
    except DagovbError:
        return False


def _stamp(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()
