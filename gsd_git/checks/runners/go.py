"""`go test`, with or without `-v`. Each package is a run, and gives no counts."""

from gsd_git.checks.runners.reader import MOST_TESTS, Reader, keep, on, require


class Go(Reader):
    has_run_per_package = True

    def __init__(self) -> None:
        super().__init__()
        self._running: set[int] = set()
        # A package that is cut short never prints the lone "FAIL" that follows its last test.
        self._reached_its_end = False

    @on(r"=== RUN +(\S+)")
    def _start_test(self, name: str) -> None:
        require(len(self._running) < MOST_TESTS)
        self._running.add(hash(name))
        self.has_begun, self.passed = True, self.passed or 0

    # What a test prints with no newline runs into this line.
    @on(r".*--- (PASS|FAIL): (\S+) \([\d.]+s\)")
    def _result(self, outcome: str, name: str) -> None:
        if outcome == "FAIL":
            self.has_begun, self._reached_its_end = True, False
            keep(self.failed, name)
        elif hash(name) in self._running:
            self._running.remove(hash(name))
            self.passed = (self.passed or 0) + 1

    @on(r"FAIL")
    def _last_line(self) -> None:
        self._reached_its_end = True

    @on(r"(?:panic|fatal error): .*")
    def _crash(self) -> None:
        self._reached_its_end = False

    @on(r"ok  \t\S+\t.*")
    def _package_passed(self) -> None:
        require(not self.failed)
        self.has_begun = True
        self.end(0, self.passed)

    # With `-cover`, the line of a package that has no tests may have no newline.
    @on(r"(?:\t\S+\t\t)*FAIL\t(\S+)\s(\[(?:build|setup) failed\]|[\d.]+s)")
    def _package_failed(self, package: str, how: str) -> None:
        if how.startswith("["):
            self.begin()
            self.failed = [f"{package} {how}"]
        else:
            require(self.failed and self._reached_its_end)
            self.failed = [f"{package} > {name}" for name in self.failed]
        self.end(len(self.failed), self.passed)
