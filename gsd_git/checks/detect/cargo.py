"""Cargo's packages and workspaces."""

from gsd_git.checks.detect.folder import Folder, Found, table

_CLIPPY_FILES = ("clippy.toml", ".clippy.toml")


def find(folder: Folder) -> list[Found]:
    if "Cargo.toml" not in folder.names:
        return []
    manifest = folder.parsed("Cargo.toml")
    root = next(filter(_is_workspace, (folder, *folder.above())), folder)
    # Without `--workspace`, a root that is also a package leaves its members out.
    options = " --workspace" if _is_workspace(folder) else ""
    options += " --locked" if "Cargo.lock" in root.names else ""
    files = (*folder.paths("Cargo.toml"), *root.paths("Cargo.toml", "Cargo.lock"))
    gates = [folder.gate("test", f"cargo test{options} --no-fail-fast", files)]
    lints = table(manifest, "lints", "clippy") or table(manifest, "workspace", "lints", "clippy")
    if lints or folder.paths(*_CLIPPY_FILES):
        declared_in = (*files, *folder.paths(*_CLIPPY_FILES))
        gates.append(folder.gate("lint", f"cargo clippy{options}", declared_in))
    return [Found("cargo", (), gates)]


def lock_commands(folder: Folder) -> dict[str, str]:
    # With `--workspace`, it leaves every other package at the version that is locked.
    return {"Cargo.lock": "cargo update --workspace"} if "Cargo.toml" in folder.names else {}


def _is_workspace(folder: Folder) -> bool:
    return "workspace" in table(folder.parsed("Cargo.toml"))
