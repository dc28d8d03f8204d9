function __git_gsd_complete
    set -l words (commandline -opc)
    set -l at (contains -i -- gsd $words; or echo 1)
    set -l before --git=$words[1..$at]
    set -e words[1..$at]
    set -l current (commandline -ct)
    git-gsd complete $before -- $words "$current" 2>/dev/null
end
complete -c git -n '__fish_seen_subcommand_from gsd' -f -a '(__git_gsd_complete)'
complete -c git-gsd -f -a '(__git_gsd_complete)'
