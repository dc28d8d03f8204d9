# shellcheck shell=sh disable=SC2154,SC2030,SC2031
# Threads a commit message: `gsd_thread FILE [SOURCE]`, with git's arguments to a message hook.
# Running it again changes nothing. The caller has set:
#   gsd_trailers   the trailers, one on each line
#   gsd_template   a form for the subject, or nothing
#   gsd_conforms   an extended regular expression for subjects that have that form already

gsd_thread() (
    file=$1
    newline='
'
    if [ "${GIT_EDITOR-}" = : ]; then
        # With no editor git keeps a line such as "#12 fix", so nothing is a comment.
        set -- -c "core.commentChar=$(printf '\001')"
        text=$(cat "$file")
    else
        text=$(sed '/^.* -\{24\} >8 -\{24\}$/,$d' "$file" | git stripspace --strip-comments)
        # Git aborts on a template that was not edited. Trailers would count as an edit.
        if [ "${2-}" = template ]; then
            printf '%s\n' "$text" >"$file.gsd-template"
            exit
        elif [ -e "$file.gsd-template" ]; then
            template=$(cat "$file.gsd-template")
            [ "$text" != "$template" ] || exit 0
            rm -f "$file.gsd-template"
        fi
        set --
    fi

    set -f
    IFS=$newline
    subject=
    for line in $text; do
        case $line in
        'Signed-off-by: '*) ;;
        *[![:space:]]*) subject=$line && break ;;
        esac
    done
    # An empty message must stay empty, so that it still aborts the commit.
    [ -n "$subject" ] || exit 0

    [ -z "$gsd_template" ] || gsd_reshape_subject
    [ -n "$gsd_trailers" ] || exit 0
    set -- "$@" -c trailer.separators=: interpret-trailers --in-place --no-divider \
        --where end --if-exists addIfDifferent --if-missing add
    for trailer in $gsd_trailers; do
        case $text$newline in
        *"$newline$trailer$newline"*) gsd_drop_line "$trailer" ;;
        esac
        set -- "$@" --trailer "$trailer"
    done
    # Git would take a last line with no ending to run on into the first trailer.
    echo >>"$file"
    git "$@" "$file"
)

# A squash or a reword can leave a trailer in the middle, where it is no longer one.
gsd_drop_line() {
    grep -avxF -e "$1" "$file" >"$file.gsd" && mv -f "$file.gsd" "$file"
}

gsd_reshape_subject() {
    case $subject in 'fixup! '* | 'squash! '* | 'amend! '* | 'Merge '* | 'Revert "'*) return ;; esac
    if printf '%s\n' "$subject" | grep -Eq -e "$gsd_conforms"; then return; fi
    type='' scope='' bang=''
    if printf '%s\n' "$subject" | grep -Eq '^[A-Za-z]+(\([^()]*\))?!?: '; then
        head=${subject%%: *}
        type=${head%%[(!]*}
        case $head in *\(*) scope=${head#*\(} && scope=${scope%\)*} ;; esac
        case $head in *!) bang=! ;; esac
    fi
    rest=$gsd_template shaped=
    while [ -n "$rest" ]; do
        case $rest in
        '({scope})'*) shaped=$shaped${scope:+($scope)} rest=${rest#*\)} ;;
        '{scope}'*) shaped=$shaped$scope rest=${rest#*\}} ;;
        '{type}'*) shaped=$shaped$type rest=${rest#*\}} ;;
        '{subject}'*) shaped=$shaped$subject rest=${rest#*\}} bang= ;;
        ': {description}'* | '{description}'*)
            [ -n "$type" ] || return 0
            case $rest in :*) shaped="$shaped$bang: " ;; esac
            shaped=$shaped${subject#*: } rest=${rest#*\}}
            ;;
        *) shaped=$shaped${rest%"${rest#?}"} rest=${rest#?} ;;
        esac
    done
    OLD=$subject NEW=$shaped awk '
        !done && index($0, ENVIRON["OLD"]) == 1 { $0 = ENVIRON["NEW"]; done = 1 }
        { print }' "$file" >"$file.gsd" && mv -f "$file.gsd" "$file"
}
