"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dagovb.errors import DagovbError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error."""
    target = Path(path).expanduser().resolve()
    try:
        if target.exists() and not target.is_file():
            raise DagovbError(f"Can't write {path}: it is not a plain file. Give a file name.")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dagovb-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise DagovbError(f"Can't write {path}: {error.strerror}.") from error
