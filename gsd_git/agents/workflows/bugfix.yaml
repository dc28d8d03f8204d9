description: Reproduce a bug, then fix it with a test that fails first
steps:
  - name: reproduce
    output: REPRODUCTION.md
    prompt: |
      Reproduce this bug, and find its cause. Do not fix it yet.

      {{request}}

      Run the code until you have seen the fault yourself, with the smallest input that shows it.
      Then follow it back to the line that is wrong, and look for other places with the same mistake.

      Write down the command that you ran, what it printed, and what it should have printed. Under
      `## Root cause`, give the cause with its file and line. End with the test that would catch it.

      If you cannot make it happen, do not guess. Say that you are blocked, and what you need to know.

  - name: fix
    output: FIX.md
    writes: ["*"]
    tests: fail-first
    prompt: |
      Fix this bug. The earlier step has reproduced it, and has written down its cause.

      {{request}}

      First write a test beside the project's other tests, and see it fail because of the bug. Then
      fix the cause, wherever it occurs, and see the test pass. Change nothing else.

      Write down what you changed, and what the test printed before and after.
