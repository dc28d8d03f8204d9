"""The sides of research, and how the researchers share them."""

from collections.abc import Collection, Mapping

SIDES = {
    "STACK": "which libraries and versions to use, and which to avoid.",
    "FEATURES": "what users will expect, what would set this apart, and what to leave out.",
    "ARCHITECTURE": "the parts, how data moves between them, and the order to build them in.",
    "PITFALLS": "how such work goes wrong, the early signs, and how to prevent it.",
}
# A researcher's output, unless it works alone.
FINDINGS = "{findings}/{focus}.md"
ALONE = (
    "Nobody else researches this, and nobody combines or shortens your file: whoever plans the "
    "work reads it directly. Open it with what you recommend."
)


def shares(sides: Mapping[str, str], researchers: int) -> dict[str, dict[str, str]]:
    """Values for each researcher's prompt, by the name of its file. A lone one has no name."""
    names = list(sides)
    found = {}
    for first in range(min(researchers, len(names))):
        own = names[first::researchers]
        rest = ", ".join(name for name in names if name not in own)
        listed = "".join(f"\n- {name}: {sides[name]}" for name in own)
        others = f"Other research covers {rest}, so leave that out. A synthesizer combines it all."
        found["-".join(own) if rest else ""] = {
            "focus": ", ".join(own),
            "focus_means": sides[own[0]] if len(own) == 1 else f"each of these.\n{listed}\n",
            "colleagues": others if rest else ALONE,
        }
    return found


def covers_every_side(file_names: Collection[str]) -> bool:
    """However many researchers there were. Files that people named are only counted."""
    stems = [name[:-3].upper() for name in file_names if name.lower().endswith(".md")]
    named = {side for stem in stems for side in stem.split("-")}
    return len(stems) >= len(SIDES) or named >= SIDES.keys()
