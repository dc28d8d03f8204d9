description: Answer a question by experiment; no code lands
steps:
  - name: experiment
    output: FINDINGS.md
    web: true
    prompt: |
      Answer this question by trying it out.

      {{request}}

      First decide what result would settle it. Then write the least code that gives that result, run
      it, and measure. Try the strongest alternative too. Your code is thrown away, so do not polish it.

      Begin with the answer, in one sentence. "No" is a complete answer. Then give the evidence: the
      commands, what they printed, and the few lines of code that someone would need to repeat it.
      Keep what you measured apart from what you assume. End with what you recommend, and what it costs.
