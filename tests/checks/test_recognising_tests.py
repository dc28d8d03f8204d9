import pytest

from gsd_git.checks.test_files import is_test

TESTS = """
tests/calc.sh test/data/in.json pkg/test_a.py app/tests.py conftest.py a_test.go testdata/x.txt
src/a.test.tsx src/a.spec.mjs src/__tests__/a.js src/__snapshots__/a.js.snap e2e/login.ts
spec/a_spec.rb spec/fixtures/a.yml src/test/java/A.java app/src/androidTest/A.kt Shop.Tests/A.cs
src/CartTests.cs Tests/ShopTests/A.swift cli.bats src/parser/tests.rs
"""
OTHERS = """
src/contest.py src/latest/a.js src/Latest.java docs/testing.md specs/001/spec.md src/testing.py
app/fixtures/countries.json src/attest.go openapi.spec.json .github/workflows/test.yml
"""


@pytest.mark.parametrize("path", TESTS.split())
def test_tests_and_their_data_are_recognised(path):
    assert is_test(path)


@pytest.mark.parametrize("path", OTHERS.split())
def test_a_name_that_only_looks_like_one_is_not(path):
    assert not is_test(path)
