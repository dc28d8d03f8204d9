# shellcheck shell=sh disable=SC2154,SC2034,SC3013
# Starting Python would take most of a commit's time, so it notes its answer, and all that the
# answer rests on. `gsd_recall FILE` succeeds if that note holds for this message, and then has set
# the variables for thread.sh. Otherwise it may set GSD_NOTE, to ask Python for a new one.

gsd_recall() {
    newline='
'
    places=$(git rev-parse --absolute-git-dir --git-common-dir --symbolic-full-name HEAD 2>/dev/null) ||
        return
    git_dir=${places%%"$newline"*}
    common=${places#*"$newline"} && common=${common%"$newline"*}
    # A run may own files in this commit, and a commit that is being copied gains no trailers.
    for sign in "$common"/gsd/locks/run-*.holder "$git_dir"/rebase-* "$git_dir/CHERRY_PICK_HEAD"; do
        [ ! -e "$sign" ] || return
    done

    subject=
    while read -r line || [ -n "$line" ]; do
        case $line in
        *'- >8 -'*) break ;;
        *GSD-Project:* | *GSD-Plan:* | *Ticket:*) return 1 ;;
        '#'*) ;;
        *) subject=${subject:-$line} ;;
        esac
    done <"$1"
    # Only a scope with a digit in it can name a plan. The type before it makes no difference.
    case $subject in *\(*[0-9]*\):* | *\(*[0-9]*\)!:*) lead=${subject%\)*} ;; *) lead= ;; esac
    case ${lead%%\(*} in '' | *[!a-z]*) ;; *) lead=type\(${lead#*\(} ;; esac

    key="$places|$PWD|${GIT_PREFIX-}|$HOME|${GSD_WORKSTREAM-}|${GSD_PROJECT-}|${PYTHONPATH-}"
    key="$key|${GSD_DISABLE_PLUGINS-}|$(git config --get-regexp '^gsd')"
    note=$git_dir/gsd-note${lead:+-for-plan}
    export GSD_NOTE="$note" GSD_NOTE_KEY="$key" GSD_NOTE_LEAD="$lead"
    # shellcheck source=/dev/null
    [ -r "$note" ] && . "$note" && [ "$noted_key|$noted_lead" = "$key|$lead" ] && gsd_is_unchanged
}

gsd_is_unchanged() (
    set -f
    IFS=$newline
    for path in $noted_absent; do [ ! -e "$path" ] || exit; done
    for path in $noted_packages; do [ ! "$path" -nt "$note" ] || exit; done
    [ "$noted_home" -ef "$noted_real_home" ] || exit
    # shellcheck disable=SC2086
    changed=$(find -L $noted_present $noted_depth -cnewer "$note" -print -quit 2>/dev/null) &&
        [ -z "$changed" ]
)
