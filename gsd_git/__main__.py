from gsd_git.cli import main

main()
