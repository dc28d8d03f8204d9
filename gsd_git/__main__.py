"""The `git-gsd` program."""

import gc
import sys


def main() -> None:
    # Most commands end within a moment, and would spend a tenth of it looking for garbage.
    gc.set_threshold(200_000)
    try:
        from gsd_git.cli.main import main as run

        run()
    except KeyboardInterrupt:  # Before any command has begun.
        sys.exit(130)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
