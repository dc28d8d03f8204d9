# Git's own completion calls this for `git gsd`.
_git_gsd() {
    local at=1 line
    while [ $at -lt "$COMP_CWORD" ] && [ "${COMP_WORDS[at]}" != gsd ]; do at=$((at + 1)); done
    [ "${COMP_WORDS[0]##*/}" != git-gsd ] || at=0
    local before=("${COMP_WORDS[@]:0:at}")
    COMPREPLY=()
    while IFS=$'\t' read -r line _; do
        COMPREPLY+=("$(printf %q "$line") ")
    done < <(git-gsd complete "${before[@]/#/--git=}" -- "${COMP_WORDS[@]:at+1:COMP_CWORD-at}" 2>/dev/null)
}
complete -o default -o nospace -F _git_gsd git-gsd
