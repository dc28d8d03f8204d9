# A scripted agent for every role. It builds a two-phase project, and stumbles twice on the way:
# the checker rejects phase 1's first plan, and the verifier finds a gap in phase 2.
set -e
cat >"$SCRATCH/prompt-$GSD_PLAN_ID"
echo "$GSD_PLAN_ID" >>"$SCRATCH/ran"
verdict() { printf -- '---\nstatus: %s\n---\n%s\n' "$1" "${2-}" >"$GSD_OUTPUT"; }
once() { mkdir "$SCRATCH/once-$1" 2>/dev/null; }
plan() { # number, more frontmatter
    id=$GSD_PHASE-$1
    cat >"$GSD_OUTPUT/$id-PLAN.md" <<END
---
phase: "$GSD_PHASE"
plan: "$1"
type: execute
wave: 1
depends_on: []
files_modified: [$id.txt]
autonomous: true
requirements: [CORE-$GSD_PHASE]
must_haves: {}
${2-}
---
<objective>Build $id</objective>
<task type="auto"><verify><automated>test -f $id.txt</automated></verify></task>
END
}
[ ! -e "$SCRATCH/twist" ] || . "$SCRATCH/twist"

case $GSD_ROLE in
roadmapper)
    first=$(sed -n 's/.*number new phases from \([0-9]*\).*/\1/p' "$SCRATCH/prompt-$GSD_PLAN_ID")
    for n in "$first" $((first + 1)); do
        boxes="$boxes- [ ] **Phase $n: Part $n**\n"
        sections="$sections### Phase $n: Part $n\n**Goal**: It works\n**Requirements**: CORE-0$n\n\n"
        rows="$rows| $n. Part $n | 0/0 | Not started | - |\n"
        echo "- [ ] **CORE-0$n**: Part $n" >>"$(dirname "$GSD_OUTPUT")/REQUIREMENTS.md"
    done
    table='| Phase | Plans Complete | Status | Completed |\n|---|---|---|---|\n'
    printf '%b' "# Roadmap\n\n## Phases\n\n$boxes\n$sections## Progress\n\n$table$rows" >"$GSD_OUTPUT"
    ;;
planner)
    if grep -q 'found gaps' "$SCRATCH/prompt-$GSD_PLAN_ID"; then
        plan 02 'gap_closure: true'
    elif grep -q 'review found issues' "$SCRATCH/prompt-$GSD_PLAN_ID"; then
        plan 01 "revised: $(wc -l <"$SCRATCH/ran")"
    else
        plan 01
    fi
    ;;
plan-checker) if once rejected; then verdict issues_found 'Too vague.'; else verdict passed; fi ;;
verifier) if [ "$GSD_PHASE" = 02 ] && once gap; then verdict gaps_found; else verdict passed; fi ;;
executor)
    echo built >"$GSD_PLAN_ID.txt"
    echo done >"$GSD_OUTPUT"
    ;;
*) echo "by $GSD_PLAN_ID" >>"$GSD_OUTPUT" ;;
esac
