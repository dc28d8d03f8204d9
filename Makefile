PYTHON ?= python3
BIN := .venv/bin
NPM_INSTALL := npm install --no-audit --no-fund --no-package-lock --prefix

.PHONY: demo docs picture test lint bench test-agents test-gh test-actionlint test-upstream test-managers test-detection test-new-git test-slow test-crash test-soak test-teams test-repositories

demo: .venv/has-package
	@$(BIN)/git-gsd demo

# One worker more than there are cores, since tests also wait for the disk and for their agents.
test: .venv/has-test
	$(BIN)/pytest -q --in-memory -n $$(($$(getconf _NPROCESSORS_ONLN) + 1))

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Beside the peers, then at ten times the size. ROWS="waves status" picks rows. Needs Linux, npm and a package index.
bench: .tools/managers/installed .tools/upstream/installed .tools/bench/bin/python
	.tools/bench/bin/python -m pip install -q --disable-pip-version-check . uv
	.tools/bench/bin/python tests/bench $(ROWS)

# The command reference and the man page. A test fails when they are stale.
docs: .venv/has-package
	$(BIN)/python docs/generate.py

# The README's picture, drawn from a real run of the demo.
picture: .venv/has-package
	$(BIN)/python docs/picture.py

# The tests that `make test` has no time for.
test-slow: .venv/has-test
	$(BIN)/pytest -q --in-memory -n auto -m slow

# Every crash point, where `make test` takes a sample, and a long run of the state machine.
test-crash: .venv/has-test
	CRASH_EVERYWHERE=1 $(BIN)/pytest -q --in-memory -n auto -m 'not repositories' tests/run/test_crash.py \
		tests/run/test_invariants.py tests/landing/test_joint_transaction.py tests/workspaces/test_joint_crash.py

# `auto` over thirty plans, with limits, outages, flaky tests, lock files and hung agents. Needs npm.
test-soak: .venv/has-test
	$(BIN)/pytest -q -n auto -m soak

# Every way to merge, and three clones in seeded orders. TEAM_SEEDS says how many.
test-teams: .venv/has-test
	$(BIN)/pytest -q -n auto -m teams

# More of workspaces, sub_repos and submodules than `make test` has time for.
test-repositories: .venv/has-test
	$(BIN)/pytest -q -n auto -m repositories

# The real agent CLIs against a scripted model, with no network but loopback. Needs Linux and npm.
test-agents: .venv/has-test .tools/agents/installed
	unshare --net --map-root-user $(BIN)/pytest -q -n auto -m agents

# The GitHub plugin with the real gh, against a stand-in API. Needs Linux and micromamba.
test-gh: .venv/has-test .tools/gh/bin/gh
	unshare --net --map-root-user $(BIN)/pytest -q -m gh

# The manual's job for GitHub Actions, with the real actionlint. Needs micromamba.
test-actionlint: .venv/has-test .tools/actionlint/bin/actionlint
	$(BIN)/pytest -q -m actionlint

# Upstream GSD's own reader on the files that we write. Needs npm.
test-upstream: .venv/has-test .tools/upstream/installed
	$(BIN)/pytest -q -m upstream

# The real pre-commit, prek, lefthook, husky and lint-staged. Needs npm, git-lfs and a package index.
test-managers: .venv/has-test .tools/managers/installed
	$(BIN)/pytest -q -n auto -m managers

# Detected commands and lock files with the real tools. Needs npm, cargo, micromamba and a package index.
test-detection: .venv/has-test .tools/detection/installed
	$(BIN)/pytest -q -n auto -m detection

# The suite on conda-forge's newest git. Needs micromamba.
test-new-git: .venv/has-test .tools/git/bin/git
	PATH="$(CURDIR)/.tools/git/bin:$$PATH" $(BIN)/pytest -q -n auto

$(BIN)/python .tools/bench/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/has-package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e '.[$*]'
	@touch $@

.tools/agents/installed:
	mkdir -p $(@D)
	$(NPM_INSTALL) $(@D) node@24 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
		@google/gemini-cli@0.72.0 opencode-ai@1.19.5 @qwen-code/qwen-code@0.24.4
	@touch $@

.tools/upstream/installed:
	mkdir -p $(@D)
	$(NPM_INSTALL) $(@D) @opengsd/gsd-core@1.14 node@24
	@touch $@

# Left to run its script, lefthook would install itself in this repository.
.tools/managers/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check pre-commit prek
	$(NPM_INSTALL) $(@D) husky@9 lint-staged@15 lefthook --ignore-scripts
	@touch $@

.tools/detection/installed:
	micromamba create -q -y -p "$(CURDIR)/$(@D)/conda" -c conda-forge go-nocgo just pixi
	$(PYTHON) -m venv $(@D)/python
	$(@D)/python/bin/python -m pip install -q --disable-pip-version-check uv poetry
	$(NPM_INSTALL) $(@D) pnpm@10 yarn@1 bun
	$(NPM_INSTALL) $(@D)/berry @yarnpkg/cli-dist@4
	@touch $@

.tools/git/bin/git .tools/gh/bin/gh .tools/actionlint/bin/actionlint:
	micromamba create -q -y -p "$(CURDIR)/.tools/$(@F)" -c conda-forge $(@F)
