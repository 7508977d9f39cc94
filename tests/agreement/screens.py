"""Reading what a user sees: printed results, the editor's HTML and the command line."""

import html
import re

from dagovb.cli import main


def words(shown):
    """The text of a result or of HTML, on one line."""
    text = str(shown)
    if text.startswith("<"):
        text = html.unescape(re.sub(r"<[^>]+>", " ", text))
    return " ".join(text.split())


def printed(capsys, *arguments):
    """What a command prints. It must not fail, though `check` may find a set invalid."""
    status = main(list(arguments))
    output = capsys.readouterr()
    assert status in (0, 1), output.err
    return output.out


def says_contradicted(shown):
    return "data contradict" in words(shown)


def says_it_fits(shown):
    return bool(re.search("do not contradict|DAG fits|DAG reproduces", words(shown)))


def samples_named(shown):
    """Each number of rows that is stated, with its kind of standard error."""
    found = re.findall(r"(\d[\d,]*) rows; [^.]*?(classical|HC\d|clustered)", words(shown))
    return {(int(rows.replace(",", "")), kind) for rows, kind in found}


def gives_the_reason_of(error, result):
    """Whether a whole sentence of the error, of eight words or more, is in the result too."""
    sentences = re.split(r"(?<=[.:]) ", words(error))
    return any(len(text.split()) >= 8 and text in words(result) for text in sentences)
