#!/bin/sh
# Installed by `git gsd guard on`. `git gsd guard off` puts back what was here.
# `git stash -u` makes its stash and then runs `git clean`, so it is stopped before the stash.

gsd_will_clean() { # a new stash
    git rev-parse -q --verify "$1^3" >/dev/null || return
    case $(git config clean.requireForce) in *'git gsd guard off'*) ;; *) return 1 ;; esac
    # `git stash store` cleans nothing. The files of a stash that is stored again have gone.
    git ls-tree -rz --name-only "$1^3" | tr '\0' '\n' | {
        IFS= read -r file || exit 0
        [ -e "$file" ] || [ -L "$file" ]
    }
}

input=
while read -r old new ref; do
    input="$input$old $new $ref
"
    if [ "$1 $ref" = 'prepared refs/stash' ] && gsd_will_clean "$new"; then
        echo 'git gsd: stashing untracked files runs git clean, which is refused here.' \
            'Nothing was stashed. Use `git add` on them and a plain `git stash`,' \
            'or run `git gsd guard off` first.' >&2
        exit 1
    fi
done

case $0 in
*/*)
    earlier=$(CDPATH='' cd -P -- "${0%/*}" && pwd).before-guard/reference-transaction
    [ ! -x "$earlier" ] || printf %s "$input" | "$earlier" "$@"
    ;;
esac
