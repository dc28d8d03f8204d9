# shellcheck shell=sh disable=SC2154,SC2034,SC3013,SC2086
# Starting Python would take most of a commit's time, so it notes its answer, and all that the
# answer rests on. `gsd_recall FILE` succeeds if that note holds for this message, and then has set
# the variables for thread.sh. Otherwise it may set GSD_NOTE, to ask Python for a new one.

newline='
'

gsd_recall() {
    places=$(git rev-parse --absolute-git-dir --git-common-dir --symbolic-full-name HEAD 2>/dev/null) ||
        return
    git_dir=${places%%"$newline"*}
    common=${places#*"$newline"} && common=${common%"$newline"*}
    # A commit that is being copied gains no trailers.
    for sign in "$git_dir"/rebase-* "$git_dir/CHERRY_PICK_HEAD"; do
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
    case $subject in *\(*[0-9]*\):* | *\(*[0-9]*\)!:*) lead=${subject%\)[:!]*} ;; *) lead= ;; esac
    case ${lead%%\(*} in '' | *[!a-z]*) ;; *) lead=type\(${lead#*\(} ;; esac

    # Each names its run's process, and the files that the run owns.
    set -- "$common"/gsd/locks/run-*.holder
    runs=
    [ ! -e "$1" ] && [ $# = 1 ] || runs=$(git hash-object --no-filters -- "$@" 2>/dev/null) || return
    if [ -z "$runs$subject" ] && [ "$hook" != commit-msg ] && [ "${GIT_EDITOR-}" != : ]; then
        # The editor has yet to open, so commit-msg will have the message.
        gsd_trailers='' gsd_template=''
        return
    fi

    key="$places|$PWD|${GIT_PREFIX-}|$HOME|${GSD_WORKSTREAM-}|${GSD_PROJECT-}|${PYTHONPATH-}"
    key="$key|${GSD_DISABLE_PLUGINS-}|$(git config --get-regexp '^gsd')|$runs"
    note=$git_dir/gsd-note${lead:+-for-plan}
    export GSD_NOTE="$note" GSD_NOTE_KEY="$key" GSD_NOTE_LEAD="$lead"
    # shellcheck source=/dev/null
    [ -r "$note" ] && . "$note" && [ "$noted_key" = "$key" ] && gsd_is_unchanged &&
        { [ -z "$noted_owned" ] || gsd_spares_owned_files; }
}

gsd_is_unchanged() {
    now=$(gsd_fingerprint 2>/dev/null) && [ "$now" = "$noted_fingerprint" ]
}

gsd_spares_owned_files() (
    set -f
    IFS=$newline
    exec git --literal-pathspecs diff-index --cached --quiet HEAD -- $noted_owned 2>/dev/null
)

# Python runs this too, for its note. It needs a subshell, which it takes over.
gsd_fingerprint() {
    set -f
    IFS=$newline
    for path in ${noted_older-}; do [ ! "$path" -nt "$note" ] || exit; done
    for path in $noted_absent; do [ ! -e "$path" ] || exit; done
    for path in $noted_files; do [ -f "$path" ] || exit; done
    for name in $noted_variables; do eval "printf '%s\n' \"\${$name-}\""; done
    [ -z "$noted_terminal" ] || gsd_terminal || exit
    if [ -n "${noted_searched-}" ]; then
        LC_ALL=C grep -aiF -- "$noted_words" "$noted_searched"
        [ $? -le 1 ] || exit
    fi
    [ -z "$noted_files" ] || git hash-object --no-filters -- $noted_files || exit
    LC_ALL=C exec ls -ALp -- $noted_folders
}

# Names of terminals are reused, so this also gives when the session began. Only Linux tells cheaply.
gsd_terminal() {
    read -r status </proc/$$/stat || return
    IFS=' ' && set -- ${status##*) }
    if [ "$5" != 0 ]; then
        echo "$4 $5" && read -r status <"/proc/$4/stat" || return
        set -- ${status##*) } && echo "${20}"
    fi
    IFS=$newline
}
