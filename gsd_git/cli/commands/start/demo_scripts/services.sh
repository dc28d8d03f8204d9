# Makes the workspace demo's two repositories, and a workspace of them in the current folder.
set -eu
workspace=$PWD
phase=.planning/phases/01-names

start() { # name, file, objective, depends_on
    mkdir -p "$workspace/../sources/$1/$phase"
    cd "$workspace/../sources/$1"
    cat >$phase/01-01-PLAN.md <<END
---
wave: 1
depends_on: [$4]
files_modified: [$2]
---

<objective>
$3
</objective>

<verify><automated>grep -q full_name $2</automated></verify>
END
    echo '{"workflow": {"test_command": "python -m unittest -q"}}' >.planning/config.json
    printf '# Project State\n\n## Current Position\n\nPhase: 1 of 1\n' >.planning/STATE.md
    printf '# Roadmap\n\n### Phase 1: Names\n\n- [ ] 01-01: %s\n' "$3" >.planning/ROADMAP.md
    echo __pycache__/ >.gitignore
}
finish() {
    git init -q -b main
    git config user.name 'Scripted agent'
    git config user.email demo@example.invalid
    git add .
    git commit -q -m 'chore: start'
}

start api users.py 'Rename the field name to full_name.' ''
cat >users.py <<'END'
import json


def user(id):
    return {"id": id, "name": "Guest"}


if __name__ == "__main__":
    print(json.dumps(user(1)))
END
cat >test_users.py <<'END'
import unittest

from users import user


class Users(unittest.TestCase):
    def test_id(self):
        self.assertEqual(user(7)["id"], 7)
END
finish

start web page.py 'Read full_name.' '"api:01-01"'
cat >page.py <<'END'
import json
import subprocess
import sys


def greeting():
    user = json.loads(subprocess.check_output([sys.executable, "../api/users.py"]))
    return "Hello, " + user["name"]
END
cat >test_page.py <<'END'
import unittest

from page import greeting


class Page(unittest.TestCase):
    def test_greeting(self):
        self.assertEqual(greeting(), "Hello, Guest")
END
finish

cd ..
git gsd new-workspace --name names --repos api,web --path "$workspace" >/dev/null 2>&1
