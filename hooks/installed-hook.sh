#!/bin/sh
# Installed by `git gsd hooks install`. `git gsd hooks uninstall` puts back what was here.
hook=@HOOK@
python=@PYTHON@
earlier=$(dirname "$0").before-gsd/$hook

gsd() {
    [ -z "${GSD_THREADED-}" ] || return 0
    # With no editor, prepare-commit-msg has already seen the final message.
    [ "$hook" != commit-msg ] || [ "${GIT_EDITOR-}" != : ] || return 0
    if [ -x "$python" ]; then
        "$python" -P -m gsd_git hook "$hook" "$@"
    else
        git-gsd hook "$hook" "$@"
    fi
    # Only a refusal stops the commit. A broken installation never does.
    case $? in
    0) ;;
    3) exit 1 ;;
    *) echo "git gsd: the $hook hook could not run, so this commit is unguarded and gets" \
        "no trailers. Install git gsd again, then run: git gsd hooks install" >&2 ;;
    esac
}

# An earlier hook may write the message, or may check it: ours runs between the two.
[ "$hook" != commit-msg ] || gsd "$@"
[ ! -x "$earlier" ] || "$earlier" "$@" || exit
[ "$hook" = commit-msg ] || gsd "$@"
