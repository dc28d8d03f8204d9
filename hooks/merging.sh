# shellcheck shell=sh disable=SC3013
# Remembers which commits have joined two lines of work, since git has forgotten by the time that
# they are made. Each is a line in `gsd-merged`, for landing/after_merge.py. An ordinary commit starts
# no program here.

gsd_find_git_dir() {
    git_dir=${GIT_DIR:-.git}
    [ -d "$git_dir" ] || git_dir=$(git rev-parse --git-dir)
}

gsd_is_rebasing() { [ -d "$git_dir/rebase-merge" ] || [ -d "$git_dir/rebase-apply" ]; }

# Before a commit. A fast-forward makes none, and so leaves no note.
gsd_note_merge() (
    gsd_find_git_dir || exit 0
    note=$git_dir/gsd-merging
    [ ! -e "$note" ] || rm -f "$note"
    if gsd_is_rebasing; then
        exit 0
    elif [ -e "$git_dir/MERGE_HEAD" ]; then
        read -r other <"$git_dir/MERGE_HEAD" && echo "merge $other" >"$note"
    elif [ -e "$git_dir/SQUASH_MSG" ]; then
        sed -n '/^commit /{s/^commit \([0-9a-f]*\).*/merge \1/p;q;}' "$git_dir/SQUASH_MSG" >"$note"
    elif [ -e "$git_dir/MERGE_MSG" ] && other=$(git rev-parse -q --verify CHERRY_PICK_HEAD); then
        if [ -d "$git_dir/sequencer" ]; then kind=series; else kind=pick; fi
        echo "$kind $other" >"$note"
    fi
    exit 0
)

# The driver's attributes repeat the project's own, which a commit or a pull may have changed.
gsd_has_new_attributes() (
    gsd_find_git_dir && ! gsd_is_rebasing || exit
    ours=$git_dir/info/attributes
    [ ! -e "$git_dir/commondir" ] || ours=$git_dir/../../info/attributes
    for file in .gitattributes .planning/.gitattributes .gsd/.gitattributes; do
        [ "$file" -nt "$ours" ] && grep -qs merge=gsd "$ours" && exit
    done
    exit 1
)

# After a commit, with the hook's name and arguments. Succeeds if Python has something to do.
gsd_has_merged() (
    gsd_find_git_dir || exit
    note=$git_dir/gsd-merging merged=$git_dir/gsd-merged
    case $1:${2-} in
    post-rewrite:rebase)
        if [ -d "$git_dir/rebase-merge" ]; then
            sides=$(cat "$git_dir/rebase-merge/orig-head" "$git_dir/rebase-merge/onto")
        else
            read -r _ first <"$git_dir/rebase-apply/rewritten" &&
                sides=$(git rev-parse ORIG_HEAD "$first^")
        fi || exit
        # shellcheck disable=SC2086
        echo rebase $sides "$(git rev-parse HEAD)" >>"$merged"
        exit
        ;;
    post-merge:*) [ -e "$git_dir/MERGE_HEAD" ] || exit ;;
    post-commit:*) ;;
    *) exit 1 ;;
    esac
    ! gsd_is_rebasing || exit
    if [ -e "$note" ]; then
        read -r what <"$note" && echo "$what $(git rev-parse HEAD)" >>"$merged"
        rm -f "$note"
    fi
    [ -e "$merged" ] || exit
    # Git would not notice a commit of ours between two that it picks.
    [ ! -e "$git_dir/sequencer/todo" ] || [ "$(grep -c . "$git_dir/sequencer/todo")" -le 1 ]
)
