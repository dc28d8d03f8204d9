description: Restructure code, with the tests unchanged
steps:
  - name: survey
    output: SURVEY.md
    prompt: |
      Prepare this refactoring. Do not carry it out yet.

      {{request}}

      Find all the code that it touches, and every caller of that code. List the behaviour that must
      stay the same, and for each item the test that covers it, or that none does. Then list the
      changes to make, in steps small enough that the tests pass after each.

      The next step may not change any test. If what is asked cannot be done without a change in
      behaviour or in a test, say that you are blocked, and why.

  - name: restructure
    output: RESTRUCTURING.md
    writes: ["*"]
    tests: unchanged
    prompt: |
      Carry out this refactoring, in the steps that the survey lists.

      {{request}}

      Behaviour must stay exactly as it is. If you find a bug, write it down and leave it. Run the
      tests after each step. Where no test covers the code, compare its results before and after.

      Write down what moved where, and how you know that the behaviour is the same.
