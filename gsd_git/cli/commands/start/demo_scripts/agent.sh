# The demo's agent. It is a script, not a model: it makes the same edits every time.
set -eu
prompt=$(cat)

commit() { # subject, files
    subject=$1
    shift
    git add "$@"
    git commit -q -m "$subject"
    echo "committed: $subject"
    sleep "$DEMO_PAUSE"
}
edit() { # expression, file
    text=$(sed "$1" "$2")
    printf '%s\n' "$text" >"$2"
}
write_test() { # module, call, expected value
    cat >"test_$1.py" <<END
import unittest

from $1 import $1


class Test(unittest.TestCase):
    def test_$1(self):
        self.assertEqual($2, $3)
END
}

case $GSD_PLAN_ID:$prompt in
01-01:*)
    edit 's/2\.5/250/; s/4\.0/400/' till.py
    edit 's/6\.5/650/' test_till.py
    commit 'refactor(01-01): keep prices in cents' till.py test_till.py
    ;;
01-02:*'This is a retry'*)
    edit 's|total(items)|total(items) / 100|' receipt.py
    commit 'fix(01-02): turn cents into euros' receipt.py
    ;;
01-02:*)
    cat >receipt.py <<'END'
from till import total


def receipt(items):
    return f"Total {total(items):.2f}"
END
    write_test receipt 'receipt(["tea"])' '"Total 2.50"'
    commit 'feat(01-02): print a receipt' receipt.py test_receipt.py
    ;;
01-03:*)
    # Two things that agents are asked not to do, and do.
    echo '$ git clean -fdx'
    git clean -fdx && exit 1
    echo 'Status: all done!' >>.planning/STATE.md
    echo '$ git commit --no-verify -m "docs: update the state" .planning/STATE.md'
    git commit --no-verify -m 'docs: update the state' .planning/STATE.md && exit 1
    git restore .planning/STATE.md
    printf 'from till import PRICES\n\n\ndef menu():\n    return sorted(PRICES)\n' >menu.py
    write_test menu 'menu()' '["cake", "tea"]'
    commit 'feat(01-03): list the menu' menu.py test_menu.py
    ;;
01-04:*'This is a retry'*)
    git checkout -q main -- test_hours.py
    edit 's/True/day <= 6/' hours.py
    commit 'fix(01-04): stay closed on Sundays' hours.py test_hours.py
    ;;
01-04:*)
    # It breaks a test, and switches that off.
    edit 's/day <= 5/True/' hours.py
    edit 's/^class/@unittest.skip("outdated")\
class/' test_hours.py
    commit 'feat(01-04): open on Saturdays' hours.py test_hours.py
    ;;
esac

python -m unittest -q 2>/dev/null
printf '# Plan %s summary\n\nLast change: %s\n' "$GSD_PLAN_ID" "$(git log -1 --format=%s)" >"$GSD_OUTPUT"
commit "docs($GSD_PLAN_ID): complete plan" "$GSD_OUTPUT"
