# shellcheck shell=sh disable=SC2154,SC2016
# Every hook in a plan's worktree: our guards, then the project's own hook of the same name.
# It is sourced with gsd_hook and gsd_here set, and with gsd_elsewhere if the plan's agent has gone to
# another working tree. Python wrote `settings` when the plan was prepared, so no commit has to start it.

# shellcheck source=/dev/null
. "$gsd_here/settings"
gsd_newline='
'
gsd_command=
gsd_advice="Commit on ${gsd_branch#refs/heads/}, in its worktree. git gsd checks and lands it."

gsd_refuse() {
    printf 'git gsd: %s\n' "$1" >&2
    shift
    printf '%s\n' "$@" >&2
    exit 1
}

# Owned paths whose staged content differs from a commit's. It takes over the subshell that calls it.
gsd_differing() {
    set -f
    IFS=$gsd_newline
    unset GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS
    # shellcheck disable=SC2086
    exec git -c core.quotePath=false diff-index --cached --name-only "$1" -- $gsd_owned
}

gsd_guard_ownership() {
    gsd_paths=$(gsd_differing HEAD) || return 0
    # What a merge brings in is not the agent's change, and neither is the target's own content.
    for gsd_side in MERGE_HEAD "$gsd_target"; do
        [ -n "$gsd_paths" ] || return 0
        gsd_others=$(gsd_differing "$gsd_side" 2>/dev/null) || continue
        gsd_paths=$(printf '%s\n' "$gsd_paths" | grep -xF -e "$gsd_others")
    done
    [ -z "$gsd_paths" ] || gsd_refuse \
        'this commit changes files that only git gsd writes:' "$gsd_paths" \
        'Take them out with: git restore --source=HEAD --staged --worktree -- PATH' \
        'Then commit the rest. What the state should say belongs in your summary.'
}

# `git pack-refs`, and so `git gc`, writes each ref again and then deletes its loose copy.
gsd_changes_nothing() { # old, new, ref
    case $2 in
    *[!0]*) [ "$2" = "$(git rev-parse -q --verify "$3")" ] ;;
    # A real deletion holds the lock on packed-refs.
    *) [ ! -e "$gsd_common/packed-refs.lock" ] && grep -qsxF "$1 $3" "$gsd_common/packed-refs" ;;
    esac
}

# The command that started this hook. Git passes on no other sign of it.
gsd_find_command() {
    [ -z "$gsd_command" ] || return 0
    gsd_command=unknown
    set -f
    for gsd_word in $({ tr '\0' ' ' </proc/$PPID/cmdline || ps -o args= -p $PPID; } 2>/dev/null); do
        case $gsd_word in
        fetch | push | checkout | switch | branch | tag | notes | remote | update-ref)
            gsd_command=$gsd_word && break
            ;;
        *) gsd_command=other ;;
        esac
    done
    set +f
}

gsd_is_fetched() { # ref
    gsd_find_command
    case $gsd_command:$1 in
    *:refs/heads/*) return 1 ;;
    fetch:refs/tags/* | unknown:refs/tags/*) ! git show-ref -q --verify "$1" ;;
    fetch:refs/* | remote:refs/remotes/* | push:refs/remotes/* | unknown:refs/remotes/*) return 0 ;;
    *) return 1 ;;
    esac
}

gsd_refuse_move() { # old, new, ref
    if gsd_changes_nothing "$@"; then return; fi
    gsd_find_command
    case $gsd_command:$2 in
    # It has changed the files already, and the next commit would take them in.
    checkout:*[!0]* | switch:*[!0]*) git read-tree -m -u "$2" HEAD ;;
    esac
    gsd_refuse "a plan may not move $3${gsd_elsewhere:+ from $PWD}." "$gsd_advice"
}

gsd_guard_stash() { # old, new, ref
    # Taking an entry cannot be stopped safely. The orchestrator puts the person's back.
    case $2 in *[!0]*) ;; *) return ;; esac
    if gsd_changes_nothing "$@"; then return; fi
    # Git stores an autostash only when it could not put the edits back.
    case $(git rev-list -1 --format=%s "$2") in *': autostash') return ;; esac
    [ -n "${GSD_IN_PROJECT_HOOK-}" ] || gsd_refuse \
        'the stash is shared by every worktree, so others could take your entry.' \
        'Nothing was stashed, so do not run `git stash pop`: it would take what is not yours.' \
        'Commit the work instead. To drop an edit, use: git restore PATH'
    # `stash -u` goes on to run `git clean`, on files that it has just saved.
    mv -f "$gsd_here/clean" "$gsd_here/clean.lifted" 2>/dev/null
}

# The person is in their own checkout, in serial mode.
gsd_is_person() { [ -n "$gsd_orchestrator" ] && [ -z "${GSD_ROLE-}" ]; }

gsd_guard_ref() { # old, new, ref
    case $3 in
    # Renaming it would delete it first.
    "$gsd_branch") case $2 in *[!0]*) ;; *) gsd_refuse_move "$@" ;; esac ;;
    "$gsd_target" | refs/heads/gsd-plan/* | refs/gsd/*) gsd_refuse_move "$@" ;;
    refs/stash) gsd_guard_stash "$@" ;;
    refs/bisect/* | refs/rewritten/* | refs/worktree/*) ;;
    */*) [ -n "${GSD_IN_PROJECT_HOOK-}" ] || gsd_is_person || gsd_is_fetched "$3" ||
        gsd_refuse_move "$@" ;;
    # HEAD and its like. A merge or a rebase sets ORIG_HEAD before it touches a file.
    *) [ -z "$gsd_elsewhere" ] || gsd_guard_others_head "$@" ;;
    esac
}

# A worktree that is on no branch is one that the agent added, to look at another commit.
gsd_guard_others_head() { # old, new, ref
    case $3:$2 in HEAD:ref:*) return ;; HEAD:*[!0]* | ORIG_HEAD:*[!0]*) ;; *) return ;; esac
    if gsd_now=$(git symbolic-ref -q HEAD) && git show-ref -q --verify "$gsd_now"; then
        gsd_refuse_move "$@"
    fi
}

# No hook runs before a switch has changed the files, so it is taken back.
gsd_guard_switch() { # old, new, whether HEAD was switched
    [ "$3" = 1 ] && gsd_now=$(git symbolic-ref -q HEAD) && ! gsd_is_person || return 0
    gsd_back=$gsd_branch
    if [ -n "$gsd_elsewhere" ]; then
        case $1 in *[!0]*) ;; *) return 0 ;; esac
        gsd_back=$(git rev-parse --symbolic-full-name '@{-1}')
    fi
    [ "$gsd_now" != "$gsd_back" ] || return 0
    git -c core.hooksPath=/dev/null checkout -q "${gsd_back#refs/heads/}" --
    gsd_refuse "a plan may not switch to ${gsd_now#refs/heads/}, so that was taken back." \
        "$gsd_advice" 'To read a file of another branch, use: git show BRANCH:PATH'
}

# An agent that we start cannot push at all. This is for work by hand.
gsd_guard_push() {
    gsd_input=
    while read -r gsd_from gsd_id gsd_to gsd_old; do
        [ "$gsd_to" = "$gsd_branch" ] || gsd_is_person || gsd_refuse \
            "a plan may not push to $gsd_to, since its work has not been checked." "$gsd_advice"
        gsd_input="$gsd_input$gsd_from $gsd_id $gsd_to $gsd_old$gsd_newline"
    done
}

# Hook managers write over the hooks that they find.
gsd_fix() {
    [ ! -e "$gsd_here/clean.lifted" ] || mv -f "$gsd_here/clean.lifted" "$gsd_here/clean"
    for gsd_name in pre-commit prepare-commit-msg commit-msg post-checkout pre-push; do
        [ -e "$gsd_here/pristine/$gsd_name" ] || continue
        gsd_line=
        { read -r _ && read -r gsd_line; } 2>/dev/null <"$gsd_here/hooks/$gsd_name"
        [ "$gsd_line" = "gsd_hook=$gsd_name" ] || cp -f "$gsd_here/pristine/$gsd_name" "$gsd_here/hooks/"
    done
}

# Project hooks may use the stash, so those of different plans run one at a time.
gsd_take_turn() {
    gsd_turn=$gsd_common/gsd/locks/project-hook
    until ln -s $$ "$gsd_turn" 2>/dev/null; do
        if ! gsd_holder=$(readlink "$gsd_turn"); then
            # A sandbox may have made the folder read-only.
            [ -w "${gsd_turn%/*}" ] || return 0
        elif kill -0 "$gsd_holder" 2>/dev/null; then
            sleep 0.05
        elif [ "$(readlink "$gsd_turn")" = "$gsd_holder" ]; then
            rm -f "$gsd_turn" || return 0
        fi
    done
    trap 'rm -f "$gsd_turn"' EXIT
    trap 'exit 130' INT TERM HUP
}

# While a hook manager runs, unstaged edits may exist only in its cache.
gsd_save_unstaged() (
    git diff-files --quiet && exit
    cp -p "$(git rev-parse --git-path index)" "$gsd_here/index"
    export GIT_INDEX_FILE="$gsd_here/index"
    git add -u && git commit-tree -p HEAD -m 'Unstaged edits' "$(git write-tree)" >"$gsd_here/unstaged"
)

# A hook that setup installed stays in the shared folder only until the last setup has ended.
gsd_project=$gsd_here/from-setup/$gsd_hook
[ -x "$gsd_project" ] || gsd_project=$gsd_project_hooks/$gsd_hook
if [ -x "$gsd_here/configured/$gsd_hook" ]; then
    export GSD_HOOK_FILE="$gsd_project"
    gsd_project=$gsd_here/configured/$gsd_hook
fi
# The project's hooks are not for another repository.
if [ -n "$gsd_elsewhere" ] && gsd_now=$(git rev-parse --path-format=absolute --git-common-dir) &&
    [ "$gsd_now" != "$gsd_common" ]; then
    gsd_common=$gsd_now gsd_project=
fi
# In serial mode this is the person's checkout, and a run that was killed could not lift the guards.
if gsd_is_person && ! kill -0 "$gsd_orchestrator" 2>/dev/null &&
    gsd_now=$(git symbolic-ref -q HEAD) && [ "$gsd_now" != "$gsd_branch" ]; then
    [ ! -x "$gsd_project" ] || exec "$gsd_project" "$@"
    exit 0
fi
# Tells our own installed hooks that this commit has been seen to.
export GSD_THREADED=1

gsd_run_project_hook() {
    [ -x "$gsd_project" ] || return 0
    if [ -n "${GSD_IN_PROJECT_HOOK-}" ] || [ "$gsd_hook" = post-index-change ]; then
        "$gsd_project" "$@"
        return
    fi
    gsd_take_turn
    [ "$gsd_hook" != pre-commit ] || gsd_save_unstaged
    GSD_IN_PROJECT_HOOK=1 "$gsd_project" "$@"
    gsd_status=$?
    # A hook that ended by itself has put the edits back.
    [ $gsd_status -gt 128 ] || [ ! -e "$gsd_here/unstaged" ] || rm -f "$gsd_here/unstaged"
    gsd_fix
    return $gsd_status
}

case $gsd_hook in
reference-transaction)
    gsd_input=
    while read -r gsd_old gsd_new gsd_ref; do
        [ "$1" != prepared ] || gsd_guard_ref "$gsd_old" "$gsd_new" "$gsd_ref"
        [ ! -x "$gsd_project" ] || gsd_input="$gsd_input$gsd_old $gsd_new $gsd_ref$gsd_newline"
    done
    [ -n "${GSD_IN_PROJECT_HOOK-}" ] || gsd_fix
    [ ! -x "$gsd_project" ] || printf %s "$gsd_input" | "$gsd_project" "$@"
    ;;
prepare-commit-msg)
    # This hook, unlike pre-commit and commit-msg, still runs under --no-verify.
    gsd_guard_ownership
    gsd_run_project_hook "$@" || exit
    # shellcheck source=/dev/null
    . "$gsd_here/thread.sh"
    gsd_thread "$@"
    ;;
commit-msg)
    # shellcheck source=/dev/null
    [ "${GIT_EDITOR-}" = : ] || { . "$gsd_here/thread.sh" && gsd_thread "$1"; }
    gsd_run_project_hook "$@"
    ;;
post-checkout)
    gsd_guard_switch "$@"
    gsd_run_project_hook "$@"
    ;;
pre-push)
    gsd_guard_push
    printf %s "$gsd_input" | gsd_run_project_hook "$@"
    ;;
*) gsd_run_project_hook "$@" ;;
esac
