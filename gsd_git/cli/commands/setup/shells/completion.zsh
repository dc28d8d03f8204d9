# zsh's completion for git calls this for `git gsd`, with `gsd` as the first word.
_git-gsd() {
    local -a found before=(${(Q)${(z)${LBUFFER%% gsd *}}})
    found=(${(f)"$(git-gsd complete --git=$^before -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
    found=("${(@)${(@)found//:/\\:}/$'\t'/:}")
    _describe 'git gsd' found || _files
}
# The completion that comes with git itself calls this one.
_git_gsd() {
    emulate -L zsh
    local at=${words[(i)gsd]}
    local -a before=(${(Q)${(z)${LBUFFER%% gsd *}}})
    compadd -- ${${(f)"$(git-gsd complete --git=$^before -- "${(@Q)words[at+1,CURRENT]}" 2>/dev/null)"}%%$'\t'*} && _ret=0
}
compdef _git-gsd git-gsd
