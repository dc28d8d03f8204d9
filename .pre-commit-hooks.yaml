- id: gsd-ownership
  name: GSD state has one writer
  description: Refuses a commit of STATE.md or ROADMAP.md while a run owns them.
  entry: git-gsd hook ownership
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false

- id: gsd-trailers
  name: GSD project, plan and ticket trailers
  description: Adds the GSD-Project, GSD-Plan and Ticket trailers.
  entry: git-gsd hook trailers
  language: python
  stages: [prepare-commit-msg, commit-msg]
  always_run: true

- id: gsd-plan-lint
  name: GSD plan lint
  description: Finds cycles, unknown dependencies, unreadable keys and edits to finished plans.
  entry: git-gsd hook lint
  language: python
  stages: [pre-commit]
  files: (^|/)\.(planning|gsd)/
  always_run: true
  require_serial: true

- id: gsd-mcp-secrets
  name: No secrets in .mcp.json
  description: Refuses a literal key, token or password where a ${VARIABLE} belongs.
  entry: git-gsd hook mcp-secrets
  language: python
  stages: [pre-commit]
  files: (^|/)\.mcp\.json$
