"""Telling tests from other files by their paths, in the usual languages and layouts."""

from gsd_git.patterns import regex

_CODE = (
    r"py|[cm]?[jt]sx?|go|rs|java|kts?|scala|groovy|cs|fs|vb|rb|sh|bash|zsh|bats"
    r"|php|swift|dart|exs?|lua|c|cc|cpp|cxx"
)
_IS_CODE = regex(rf"(?i)\.(?:{_CODE})$")
_TEST_NAME = regex(
    rf"(?:(?:^test[_-].*|^tests?|[._-](?:tests?|spec)|_unittest|\.cy)\.(?:{_CODE})"
    r"|(?:^Test[A-Z]\w*|Tests?|TestCase|[a-z]IT)\.(?:java|kt|scala|groovy|cs|fs|vb|php|swift)"
    r"|Spec\.(?:scala|groovy)|\.bats)$"
)
_TEST_FOLDER = regex(
    r"(?i:tests?|__tests__|e2e|cypress|(?:unit|integration|e2e|functional)[_-]?tests?)"
    r"|.+\.\w*Tests?|[a-z]+Test|[A-Z]\w*Tests"
)
_FIXTURE_FOLDER = regex(r"(?i)test[_-]?(?:data|fixtures)|__(?:fixtures|snapshots|mocks)__")
# Elsewhere than among tests, these may be the product's own.
_DATA_FOLDERS = {"fixtures", "fixture", "snapshots", "golden"}
_SPEC_FOLDERS = {"spec", "specs"}


def is_test(path: str) -> bool:
    """Test code, or a snapshot or fixture of it."""
    *folders, name = path.split("/")
    if has_test_name(path) or name == "conftest.py" or name.endswith((".snap", ".golden")):
        return True
    if any(_TEST_FOLDER.fullmatch(each) or _FIXTURE_FOLDER.fullmatch(each) for each in folders):
        return True
    # Such a folder often holds specifications instead.
    is_for_tests = bool(_IS_CODE.search(name)) or not _DATA_FOLDERS.isdisjoint(folders)
    return is_for_tests and not _SPEC_FOLDERS.isdisjoint(folders)


def has_test_name(path: str) -> bool:
    """Whether a runner would pick it up by its name alone."""
    return bool(_TEST_NAME.search(path.rpartition("/")[2]))


def is_fixture(path: str) -> bool:
    """What tests read, as against what is run."""
    folders = path.split("/")[:-1]
    is_data = any(each in _DATA_FOLDERS or _FIXTURE_FOLDER.fullmatch(each) for each in folders)
    return is_test(path) and (is_data or not _IS_CODE.search(path))
