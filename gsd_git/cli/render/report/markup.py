"""HTML as a tree, in which a string is always text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from gsd_git.patterns import regex
from gsd_git.wording import counted, printable

Child = Element | str | None
# A title that was cut short may end inside a span.
_CODE = regex(r"(?s)(?<![`\\])(`{1,3})(?!`)(.{1,2000}?)(?<!`)(?:\1(?!`)|(?=…\Z))")
# Around words, and so not in a glob such as `src/**/a/**`.
_BOLD = regex(r"(?<![\w/*])\*\*(\w[^*]{0,200})(?<![\s/])\*\*(?![\w/*])")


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


def prose(text: str | None) -> Element:
    """For users' words. Code spans become code, bold loses its stars, and the rest is text."""
    # Secrets are hidden first, since the split could cut one in two.
    first, *rest = _CODE.split(printable(text or ""))
    parts: list[Child] = [_BOLD.sub(r"\1", first)]
    for code, after in zip(rest[1::3], rest[2::3], strict=True):
        parts += [tag("code", code.strip() or code), _BOLD.sub(r"\1", after)]
    return tag("span", *parts)


def chip(state: str, words: str = "") -> Element:
    return tag(f"span.chip.{state}", words or state.replace("_", " "))


def meter(done: int, total: int) -> Element:
    bar = tag("progress", value=done, max=total or 1)
    return tag("span.meter", bar, tag("span", f"{done} of {counted(total, 'plan')}"))


def quiet(*children: Child) -> Element:
    return tag("p.quiet", *children)


def ids(names: Iterable[str]) -> Element | None:
    parts = [part for name in names for part in (", ", tag("span.id", name))]
    return tag("span", *parts[1:]) if parts else None


def fold(summary: Sequence[Child], *body: Child, is_open: bool = False, kind: str = "") -> Element:
    """A row that unfolds. With no body, it is only a row."""
    classes = f".row.{kind}" if kind else ".row"
    if all(part is None for part in body):
        return tag(f"div{classes}", tag("div.summary", *summary))
    head = tag("summary.summary", *summary)
    return tag(f"details{classes}", head, tag("div.body", *body), open="open" if is_open else "")


def table(header: Sequence[str], rows: Iterable[Sequence[Child]], *, wide: str) -> Element:
    """Empty columns are left out. On a narrow screen, the `wide` one gets a line of its own."""
    rows = list(rows)
    shown = [n for n in range(len(header)) if any(row[n] not in (None, "") for row in rows)]

    def cell(name: str, content: Child) -> Element:
        return tag("td.wide" if name == wide else "td", content, **{"data-label": name})

    head = tag("thead", tag("tr", *(tag("th", header[n]) for n in shown)))
    body = (tag("tr", *(cell(header[n], row[n]) for n in shown)) for row in rows)
    return tag("table", head, tag("tbody", *body))
