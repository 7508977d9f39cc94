"""Whole documents, around a body that is already in their format."""

from html import escape
from importlib.resources import files
from string import Template

from dagovb.render import latex


def html_page(title: str, body: str) -> str:
    return _template("page.html").substitute(title=escape(title), body=body)


def latex_page(title: str, body: str) -> str:
    source = _template("page.tex").substitute(title=latex.escape(title), body=body)
    return f"% !TeX program = {latex.engine_for(source)}\n{source}"


def _template(name: str) -> Template:
    return Template((files("dagovb.render") / "templates" / name).read_text(encoding="utf-8"))
