# Makes the project of docs/guides/held-plans.md in the current folder. Its agent goes wrong twice.
set -e
phase=.planning/phases/03-export
mkdir -p $phase
plan() { # id, dependency, file, objective
    printf -- '---\ndepends_on: [%s]\nfiles_modified: [%s]\n---\n<objective>%s</objective>\n' \
        "$2" "$3" "$4" >"$phase/$1-PLAN.md"
}
plan 03-01 '' export.py 'Export the ledger as CSV.'
plan 03-02 '' money.py 'Separate thousands with commas.'
plan 03-03 03-02 totals.py 'Print monthly totals.'
echo '### Phase 3: Export' >.planning/ROADMAP.md
echo '{"workflow": {"test_command": "python3 -m unittest"}}' >.planning/config.json
echo __pycache__/ >.gitignore
echo 'def dump(rows): print(rows)' >dump.py
cat >money.py <<'END'
def amount(cents):
    return f"{cents / 100:.2f}"
END
cat >test_money.py <<'END'
import unittest
from money import amount

class Money(unittest.TestCase):
    def test_two_decimals(self):
        self.assertEqual(amount(250), "2.50")
END
git init -q -b main
git add .
git commit -q -m 'Start the ledger'

cat >.git/agent.sh <<'END'
set -e
format=,
if grep -q 'Keep two decimal places'; then format=,.2f; fi
case $GSD_PLAN_ID in
03-01) echo 'def export(rows): return ",".join(rows)' >export.py; rm dump.py ;;
03-02) printf 'def amount(cents):\n    return f"{cents / 100:%s}"\n' $format >money.py ;;
esac
echo 'Done as planned.' >"$GSD_OUTPUT"
git add -A
git commit -q -m "feat($GSD_PLAN_ID): build the plan"
END
git config gsd.agentCommand "sh '$PWD/.git/agent.sh'"
