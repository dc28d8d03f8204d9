"""What is left to do once every file has been merged, and the whole tree can be seen."""

from gsd_git.config import Config
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout, Patch


def settle(layout: Layout, config: Config, merged: Files, base: Files, unpublished: Files) -> Patch:
    """`unpublished` is that side's tree before the merge or rebase, and `base` the merge base."""
    return layout.update_state(merged, layout.load(merged, config))


def clashing_phases(
    layout: Layout, config: Config, merged: Files, unpublished: Files
) -> list[tuple[str, str]]:
    """For each number that two phases have: what to say, and the arguments that would part them."""
    return []
