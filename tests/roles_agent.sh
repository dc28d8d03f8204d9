# A scripted agent for every role. It builds a two-phase project, and stumbles twice on the way:
# the checker rejects phase 1's first plan, and the verifier finds a gap in phase 2.
set -e
slice=${GSD_PHASE#*/}
case $GSD_OUTPUT in */.gsd/*)
    GSD_PLAN_ID=$(echo "$GSD_PLAN_ID" | sed 's|^M00./S||; s|/T|-|')
    GSD_PHASE=${slice#S}
esac
cat >"$SCRATCH/prompt-$GSD_PLAN_ID"
echo "$GSD_PLAN_ID" >>"$SCRATCH/ran"
verdict() { printf -- '---\nstatus: %s\n---\n%s\n' "$1" "${2-}" >"$GSD_OUTPUT"; }
once() { mkdir "$SCRATCH/once-$1" 2>/dev/null; }
task() {
    mkdir -p "$GSD_OUTPUT/tasks"
    grep -qs "T$1" "$GSD_OUTPUT/$slice-PLAN.md" || echo "- [ ] **T$1: Build $id**" >>"$GSD_OUTPUT/$slice-PLAN.md"
    printf '%b' "---\nrequirements: [R0$GSD_PHASE]\n${2-}\n---\n# T$1: Build $id\n\n## Inputs\n
## Expected Output\n\n- \`$id.txt\`\n\n## Verification\n\ntest -f $id.txt\n" >"$GSD_OUTPUT/tasks/T$1-PLAN.md"
}
slices() {
    milestone=$(basename "$(dirname "$GSD_OUTPUT")")
    printf '# %s: Shop\n\n## Slices\n\n' "$milestone" >"$GSD_OUTPUT"
    for n in 1 2; do
        echo "- [ ] **S0$n: Part $n** \`depends:[${after-}]\`" >>"$GSD_OUTPUT"
        printf '### R00%s — Part\n- Status: active\n- Primary owning slice: %s\n\n' $n "$milestone/S0$n" >>.gsd/REQUIREMENTS.md
        after=S01
    done
}
plan() { # number, more frontmatter
    id=$GSD_PHASE-$1
    case $slice in S*) task "$@"; return;; esac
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
slice-summarizer) echo built | tee "$GSD_OUTPUT" >"$(dirname "$GSD_OUTPUT")/$slice-UAT.md" ;;
milestone-validator) printf -- '---\nverdict: pass\n---\n' >"$GSD_OUTPUT" ;;
triager) grep -o '^- CAP-[0-9a-f]*: [a-z-]*' "$SCRATCH/prompt-$GSD_PLAN_ID" >"$GSD_OUTPUT" ;;
roadmapper)
    if [ -d .gsd ]; then slices; exit; fi
    first=$(sed -n 's/.*number new phases from \([0-9]*\).*/\1/p' "$SCRATCH/prompt-$GSD_PLAN_ID")
    for n in "$first" $((first + 1)); do
        [ -z "${one_phase-}" ] || [ "$n" = "$first" ] || break
        boxes="$boxes- [ ] **Phase $n: Part $n**\n"
        sections="$sections### Phase $n: Part $n\n**Goal**: It works\n**Requirements**: CORE-0$n\n\n"
        rows="$rows| $n. Part $n | 0/0 | Not started | - |\n"
        echo "- [ ] **CORE-0$n**: Part $n" >>"$(dirname "$GSD_OUTPUT")/REQUIREMENTS.md"
    done
    table='| Phase | Plans Complete | Status | Completed |\n|---|---|---|---|\n'
    shipped=$(grep -s ' - shipped ' "$GSD_OUTPUT" || true)
    printf '%b' "# Roadmap\n\n${shipped:+$shipped\n\n}## Phases\n\n$boxes\n$sections## Progress\n\n$table$rows" >"$GSD_OUTPUT"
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
