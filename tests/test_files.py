from pathlib import Path

import pytest

import dagovb as dv
from dagovb.files import replacing


def test_a_failed_write_leaves_the_old_file_whole():
    Path("kept").write_text("old")

    def fail_halfway():
        with replacing("kept") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("kept", "old")]


@pytest.mark.parametrize("path", ["missing/graph.dag", "folder.dag"])
def test_a_path_that_cannot_be_written_is_named(path):
    Path("folder.dag").mkdir()
    with pytest.raises(dv.DagovbError, match=f"Can't write {path}"):
        dv.write(dv.parse("a -> b"), path)
