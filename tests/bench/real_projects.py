"""Generated projects with real dependencies and real gates, for npm and for uv."""

import json
import os
import shutil

from ground import repository, sh

MODULES = 60
# Each plan adds a module with its tests, so that every gate has something new to look at.
AGENT = """\
sh add.sh "$GSD_PLAN_ID" && git add -A && git commit -qm "feat($GSD_PLAN_ID): build it" &&
echo '# Done' >"$GSD_OUTPUT" && git add "$GSD_OUTPUT" &&
git commit -qm "docs($GSD_PLAN_ID): add the summary"
"""
PACKAGE = {
    "name": "shop",
    "private": True,
    "type": "module",
    "scripts": {"lint": "eslint src", "typecheck": "tsc --noEmit", "test": "vitest run"},
    "devDependencies": {
        "eslint": "9",
        "typescript": "5",
        "typescript-eslint": "8",
        "vitest": "2",
        "zod": "3",
    },
}
NPM = {
    "package.json": json.dumps(PACKAGE),
    "tsconfig.json": json.dumps(
        {"compilerOptions": {"strict": True, "module": "nodenext", "skipLibCheck": True}}
    ),
    "eslint.config.js": 'import ts from "typescript-eslint";\n'
    "export default ts.configs.recommended;\n",
    ".gitignore": "node_modules\n",
    "add.sh": """\
mkdir -p src
echo 'import { z } from "zod";
export const price = (value: unknown): number => z.number().parse(value);' >src/m$1.ts
case $1 in *[0-]*) echo 'import { expect, test } from "vitest";
import { price } from "./m'$1'.js";
test("price", () => expect(price(2)).toBe(2));' >src/m$1.test.ts;; esac
""",
}
UV = {
    "pyproject.toml": """\
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
dependencies = ["pydantic>=2,<3"]
[dependency-groups]
dev = ["mypy", "pytest", "ruff"]
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[tool.ruff]
[tool.mypy]
files = ["src"]
strict = true
""",
    ".gitignore": ".venv\n__pycache__\n",
    "src/shop/__init__.py": "",
    "add.sh": """\
name=m$(echo $1 | tr - _); mkdir -p tests
printf 'from pydantic import BaseModel\\n\\n\\n' >src/shop/$name.py
printf 'class Item(BaseModel):\\n    price: int\\n' >>src/shop/$name.py
printf 'from shop.%s import Item\\n\\n\\n' $name >tests/test_$name.py
printf 'def test_price():\\n    assert Item(price=2).price == 2\\n' >>tests/test_$name.py
""",
}
# Its files, how it is locked and installed, and the word that makes a call an install.
KINDS = {"npm": (NPM, "npm install", "ci"), "uv": (UV, "uv sync", "sync")}


def project(path, tool, waves):
    """With `waves` waves of three plans. Also gives its gates, as one command."""
    files, install, _ = KINDS[tool]
    repository(path, waves=waves, width=3)
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    sh(f"for n in $(seq {MODULES}); do sh add.sh $n; done; {install}", path)
    sh("git add -A; git commit -qm project", path)
    gates = json.loads(sh("git gsd check --json", path))["gates"]
    assert {gate["name"] for gate in gates} == {"lint", "typecheck", "test"}, gates
    return " && ".join(gate["command"] for gate in gates)


def counting_installs(folder, tool):
    """Gives a PATH whose package manager adds a line to `folder/installs` for each one."""
    script = f'[ "$1" != {KINDS[tool][2]} ] || echo >>{folder}/installs\n'
    (folder / "bin").mkdir()
    (folder / "bin" / tool).write_text(f'#!/bin/sh\n{script}exec {shutil.which(tool)} "$@"\n')
    (folder / "bin" / tool).chmod(0o755)
    (folder / "installs").touch()
    return f"{folder}/bin:{os.environ['PATH']}"
