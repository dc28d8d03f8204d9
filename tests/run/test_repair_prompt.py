"""An agent that is sent to mend work is told all that the person was."""


def test_the_prompt_has_what_the_terminal_showed_even_after_a_usage_limit(project):
    project.check("test ! -e broken || { echo 'expected 2,' 'got 3'; exit 1; }")
    project.plan("01-01", body="<verify><automated>test -e missing.txt</automated></verify>")
    project.commit()
    shown = project.gsd("wave", *project.agent("work; put broken yes; finish"), code=1).out
    held = project.gsd("diff", "01-01", "--json").json

    project.retry("01-01", "exit 75", code=1)
    first = project.prompt("01-01")
    project.gsd("resume", *project.agent("exit 1"), code=1)

    output = [line.removeprefix("  | ") for line in shown.splitlines() if line.startswith("  | ")]
    commands = [f"`{gate['command']}`: {gate['result']}" for gate in held["gates"]]
    assert "expected 2, got 3" in output and held["notes"] and len(commands) == 2
    for told in (*held["reason"].split("; its "), *output, *held["notes"], *commands):
        assert told in first and told in project.prompt("01-01")
