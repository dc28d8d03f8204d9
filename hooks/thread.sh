# shellcheck shell=sh disable=SC2154,SC2030,SC2031
# Adds trailers to a commit message: `gsd_thread FILE [SOURCE]`, with git's arguments to a message hook.
# Running it again changes nothing. The caller has set:
#   gsd_trailers   trailers, one on each line, which replace any with the same key
#   gsd_template   a form for the subject, or nothing
#   gsd_conforms   an extended regular expression for subjects that have that form already

gsd_thread() { gsd_append_trailers "$@" || gsd_rewrite_message "$@"; }

# Most messages come from `-m` and end in prose. They need no program, and no subshell.
gsd_append_trailers() {
    [ "${GIT_EDITOR-}" = : ] && [ -n "${2-}" ] && [ -z "$gsd_template" ] || return
    gsd_last='' gsd_count=0
    while IFS= read -r gsd_line; do
        case $gsd_line in *GSD-* | Ticket:* | Signed-off-by:* | *' >8 '*) return 1 ;; esac
        gsd_last=$gsd_line gsd_count=$((gsd_count + 1))
    done <"$1"
    [ -z "$gsd_line" ] || return
    case $gsd_last in '' | [[:space:]\(]*) return 1 ;; *': '*) [ $gsd_count = 1 ] || return ;; esac
    # Our own commits have others too, which a hook does not add.
    case $gsd_trailers in *GSD-Plan-File:* | *GSD-[LUC]*) return 1 ;; esac
    [ -z "$gsd_trailers" ] || printf '\n%s\n' "$gsd_trailers" >>"$1"
}

gsd_rewrite_message() (
    file=$1
    newline='
'
    scissors=' ------------------------ >8 ------------------------'
    text=$(cat "$file")
    # Git sets this when it starts no editor. It then keeps a line such as "#12 fix".
    if [ "${GIT_EDITOR-}" = : ] && [ "${text#*"$scissors"}" = "$text" ]; then
        [ -n "${2-}" ] || exit 0
        comment=
    else
        comment=$(echo | git stripspace --comment-lines)
        text=$(sed "/$scissors\$/,\$d" "$file" | git stripspace --strip-comments)
        # Git aborts on a template that was not edited. Trailers would count as an edit.
        if [ "${2-}" = template ]; then
            printf '%s\n' "$text" >"$file.gsd-template"
            exit
        elif [ -e "$file.gsd-template" ]; then
            template=$(cat "$file.gsd-template")
            [ "$text" != "$template" ] || exit 0
            rm -f "$file.gsd-template"
        fi
    fi

    set -f
    IFS=$newline
    subject=
    for line in $text; do
        case $line in
        'Signed-off-by: '* | 'GSD-Project: '* | 'GSD-Plan: '* | 'GSD-Work: '*) ;;
        'Ticket: '*' '*) subject=$line && break ;;
        'Ticket: '*) ;;
        *[![:space:]]*) subject=$line && break ;;
        esac
    done
    if [ -z "$subject" ]; then
        # An emptied message aborts the commit. Trailers must not stand in for a message.
        case $text in *'GSD-Project: '* | *'GSD-Plan: '* | *'GSD-Work: '*) : >"$file" ;; esac
        exit 0
    fi
    [ -z "$gsd_template" ] || gsd_reshape_subject
    gsd_place_trailers
)

# Ours end up once each in the last paragraph, since a squash or a reword can leave them anywhere.
# `git interpret-trailers` is not used: it rewrites prose such as "std::vector" as a trailer.
gsd_place_trailers() {
    COMMENT=$comment GIVEN=$gsd_trailers CUT=$scissors LC_ALL=C awk '
        function trimmed(s) { sub(/[ \t\r]+$/, "", s); return s }
        function key(s) { return substr(s, 1, index(s, ":")) }
        function end_paragraph(   i) {
            for (i = 1; i <= size && all_trailers && paragraphs; i++)
                if (line[at[i]] ~ /^(GSD-Project|GSD-Plan|Ticket|GSD-Work): /) ours[at[i]] = 1
                else { last = at[i]; in_block = 1 }
            if (size && !(all_trailers && paragraphs)) { last = at[size]; in_block = 0 }
            paragraphs += size > 0
            size = 0
            all_trailers = 1
        }
        function add(trailer) { if (trailer != "" && !seen[trailer]++) block = block trailer "\n" }
        BEGIN { all_trailers = 1 }
        { line[NR] = $0 }
        cut || (cut = index($0, ENVIRON["CUT"])) { next }
        trimmed($0) == "" { end_paragraph(); next }
        ENVIRON["COMMENT"] == "" || index($0, ENVIRON["COMMENT"]) != 1 {
            at[++size] = NR
            if ($0 !~ /^([A-Za-z0-9-]+|BREAKING CHANGE): |^\(cherry picked from / &&
                (size == 1 || $0 !~ /^[ \t]/)) all_trailers = 0
        }
        END {
            end_paragraph()
            count = split(ENVIRON["GIVEN"], given, "\n")
            for (i = 1; i <= count; i++) replaces[key(given[i])] = given[i]
            split("GSD-Project: GSD-Plan: Ticket: GSD-Work:", order, " ")
            for (k = 1; k <= 4; k++)
                if (order[k] in replaces) add(replaces[order[k]])
                else for (i = 1; i <= NR; i++)
                    if (i in ours && key(line[i]) == order[k]) add(trimmed(line[i]))
            for (i = 1; i <= NR; i++) {
                if (!(i in ours)) print line[i]
                if (i == last && block != "") printf "%s%s", (in_block ? "" : "\n"), block
            }
        }' "$file" >"$file.gsd" && mv -f "$file.gsd" "$file"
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
