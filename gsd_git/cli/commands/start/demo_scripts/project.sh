# Makes the demo's project in the current folder: a café's till, with one planned phase.
set -eu
phase=.planning/phases/01-receipts
mkdir -p $phase

plan() { # id, files, objective, verify command
    cat >"$phase/$1-PLAN.md" <<END
---
wave: 1
depends_on: []
files_modified: [$2]
---

<objective>
$3
</objective>

<verify><automated>$4</automated></verify>
END
}
plan 01-01 'till.py, test_till.py' 'Keep prices in whole cents.' 'grep -q 250 till.py'
plan 01-02 'receipt.py, test_receipt.py' 'Print a receipt.' 'python -m unittest -q test_receipt'
plan 01-03 'menu.py, test_menu.py' 'List the menu in order.' 'python -m unittest -q test_menu'
plan 01-04 'hours.py' 'Open on Saturdays too.' 'python -c "import hours; assert hours.is_open(6)"'

cat >.planning/config.json <<'END'
{"project_code": "TILL", "workflow": {"test_command": "python -m unittest -q"}}
END
printf '# Café till\n\nIt adds up orders and prints receipts.\n' >.planning/PROJECT.md
cat >.planning/STATE.md <<'END'
# Project State

## Current Position

Phase: 1 of 1 (Receipts)
Plan: 1 of 4
Status: Ready to execute
END
cat >.planning/ROADMAP.md <<'END'
# Roadmap

### Phase 1: Receipts
**Ticket**: TILL-42
**Plans**: 4 plans

- [ ] 01-01: Prices in cents
- [ ] 01-02: Receipt
- [ ] 01-03: Menu
- [ ] 01-04: Saturdays
END
cat >till.py <<'END'
PRICES = {"tea": 2.5, "cake": 4.0}


def total(items):
    return sum(PRICES[item] for item in items)
END
cat >test_till.py <<'END'
import unittest

from till import total


class Till(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(["tea", "cake"]), 6.5)
END
cat >hours.py <<'END'
def is_open(day):
    return day <= 5
END
cat >test_hours.py <<'END'
import unittest

from hours import is_open


class Hours(unittest.TestCase):
    def test_closed_on_sunday(self):
        self.assertFalse(is_open(7))
END
echo __pycache__/ >.gitignore

git init -q -b main
git config user.name 'Scripted agent'
git config user.email demo@example.invalid
git config gsd.worktreeDir ../worktrees
git add .
git commit -q -m 'chore: start the till'
