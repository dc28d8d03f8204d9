"""Installing our skills for agent programs."""

from pathlib import Path

from gsd_git.agents import skill_install
from gsd_git.agents.skill_install import HOMES

EVERY = [word for home in HOMES for word in ("--runtime", home.runtime)]


def results(project, *args, **options):
    rows = project.gsd("skills", *args, "--json", **options).json["skills"]
    return {row["path"]: row.get("result") or row["problem"] or row["state"] for row in rows}


def test_all_twelve_runtimes_get_valid_skills_and_give_them_back(project):
    for where in ((), ("--local",)):
        assert len(results(project, "install", *EVERY, *where)) == 36
    assert list(results(project, "list").values()) == ["current"] * 72
    assert (Path.home() / ".config/opencode/skills/git-gsd-wave/SKILL.md").is_file()
    assert project.has(".github/skills/git-gsd/SKILL.md") and project.has(
        ".claude/commands/git-gsd.md"
    )
    for where in ((), ("--local",)):
        project.gsd("skills", "uninstall", *where)
    assert (results(project, "list"), project.dirt) == ({}, "")


def test_runtimes_are_detected_by_their_folder_wherever_it_has_been_moved(project):
    assert "--runtime" in project.gsd("skills", "install", code=2).err
    (Path.home() / ".qwen").mkdir()
    found = results(project, "install", env={"CLAUDE_CONFIG_DIR": str(project.path)})
    assert {Path(path).parents[2] for path in found} == {project.path, Path.home() / ".qwen"}


def test_a_persons_edits_and_files_survive_and_an_old_copy_is_updated(project, monkeypatch):
    (project.scratch / "old").mkdir()
    for name in ("git-gsd", "git-gsd-gone"):
        (project.scratch / f"old/{name}.md").write_text("Old\n")
    monkeypatch.setattr(skill_install, "_TEXTS", project.scratch / "old")
    list(skill_install.install(HOMES[0], project.path))
    where = ("--runtime", "claude", "--local")
    assert list(results(project, "install", *where).values()).count("updated") == 1
    edited, saved = (f".claude/skills/git-gsd-{name}/SKILL.md" for name in ("wave", "steer"))
    project.write(edited, project.read(edited) + "Mine\n")
    project.write(saved, project.read(saved).replace("\n", "\r\n"))
    project.write(".claude/skills/git-gsd/notes.md", "Mine")
    project.write(
        ".claude/skills/gsd-help/SKILL.md", "---\nname: gsd-help\ndescription: Use: always\n---\n"
    )

    assert "kept" in results(project, "install", *where)[str(project.path / edited)]
    project.gsd("skills", "uninstall", *where)

    left = {
        str(p.relative_to(project.path / ".claude/skills"))
        for p in project.path.glob(".claude/**/*.md")
    }
    assert left == {"git-gsd-wave/SKILL.md", "git-gsd/notes.md", "gsd-help/SKILL.md"}
    assert "not valid YAML" in project.gsd("skills", "list", code=1).out
