"""Prepares the docstrings for reference/api.md. mkdocs.yml gives this extension to mkdocstrings."""

import re
from typing import Any

import griffe

import dagovb


class PublicNames(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Fence the examples, since Markdown would take `>>>` for a quotation."""
        if obj.docstring:
            fenced = r"```pycon\n\g<0>\n```"
            obj.docstring.value = re.sub(r"(?m)^>>> .*(?:\n.+)*", fenced, obj.docstring.value)

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        """The top level is lazy, so only the running package knows its `__all__`."""
        names = sorted(dagovb.__all__, key=lambda name: (name[0].isupper(), name.lower()))
        pkg.exports = list(names)
        pkg.docstring = None
        for name, member in pkg.members.items():
            member.public = name in names
        for name in names:
            described = pkg[name].final_target
            if facts := getattr(getattr(dagovb, name), "facts", None):
                text = described.docstring.value + "\n\n" if described.docstring else ""
                members = ", ".join(f"`{fact}`" for fact in facts)
                described.docstring = griffe.Docstring(f"{text}Main members: {members}.")
