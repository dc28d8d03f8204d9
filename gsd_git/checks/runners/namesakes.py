"""Tests of one name are told apart by their order, which a moved line does not change."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gsd_git.checks.runners.reader import MOST_TESTS, keep, require


def numbered(name: str, place: int) -> str:
    return name if place == 1 else f"{name} ({place})"


class Namesakes:
    def __init__(self) -> None:
        # By hash, so that long names take no more memory than short ones.
        self._seen: Counter[int] = Counter()

    def place_of_next(self, name: str) -> int:
        require(len(self._seen) < MOST_TESTS)
        self._seen[hash(name)] += 1
        return self._seen[hash(name)]

    def next(self, name: str) -> str:
        """The name, then "name (2)", and so on."""
        return numbered(name, self.place_of_next(name))


class Checklist:
    """The ticks and crosses that jest and vitest may print before the details of each failure."""

    def __init__(self) -> None:
        self._namesakes = Namesakes()
        self._crosses: list[tuple[str, int]] = []

    def add(self, name: str, has_failed: bool) -> None:
        place = self._namesakes.place_of_next(name)
        if has_failed:
            keep(self._crosses, (name, place))

    def name_failures(self, headings: list[str], failures: int) -> list[str]:
        """A heading is printed for each error, so a repeated one may be one test or several."""
        places = defaultdict(list)
        for name, place in self._crosses:
            places[name].append(place)
        listed_as = defaultdict(list)
        for heading in dict.fromkeys(headings):
            listed_as[heading if heading in places else _without_groups(heading)].append(heading)
        names = [
            name
            for listed, alike in listed_as.items()
            for name in _with_places(alike, places.get(listed, []))
        ]
        return names if len(names) == failures else headings


def _without_groups(heading: str) -> str:
    """As vitest 4 lists a test."""
    return f"{heading.partition(' > ')[0]} > {heading.rpartition(' > ')[2]}"


def _with_places(headings: list[str], places: list[int]) -> Iterable[str]:
    if len(headings) == 1 and places:
        return (numbered(headings[0], place) for place in places)
    return map(numbered, headings, places) if len(headings) == len(places) else headings
