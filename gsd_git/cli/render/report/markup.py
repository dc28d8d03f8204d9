"""HTML as a tree, in which a string is always text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from gsd_git.wording import printable

Child = Element | str | None


def tag(name: str, /, *children: Child, **attributes: object) -> Element:
    """The name may have classes after it, as in `span.chip.done`."""
    name, *classes = name.split(".")
    given = {"class": " ".join(classes), **attributes}
    texts = {key: printable(str(value)) for key, value in given.items() if value != ""}
    element = Element(name, texts)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def chip(state: str) -> Element:
    return tag(f"span.chip.{state}", state.replace("_", " "))


def table(header: Sequence[str], rows: Iterable[Sequence[Child]], *, empty: str) -> Element:
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    if not body:
        return tag("p.quiet", empty)
    head = tag("thead", tag("tr", *(tag("th", name) for name in header)))
    return tag("div.scroll", tag("table", head, tag("tbody", *body)))
