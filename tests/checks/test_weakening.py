"""Which changes to tests weaken them, and which are good work."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.checks.weakening import weakened

# Each file has the tests `sum` and `zero`, and is given as its start, those two, and its end.
FILES = {
    "tests/test_a.py": (
        "import pytest\n\n",
        "def test_sum():\n    assert add(1, 2) == 3\n\n",
        "class TestDiv:\n    def test_zero(self):\n        with pytest.raises(Oops):\n"
        "            div(7, 0)\n",
        "",
    ),
    "src/a.test.ts": (
        "describe('calc', () => {\n",
        "  it('sum', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n",
        "  test('zero', async () => {\n    expect(() => div(7, 0)).toThrow(/can't (/);\n  });\n",
        "});\n",
    ),
    "a_test.go": (
        "package a\n\n",
        'func TestSum(t *testing.T) {\n\tif add(1, 2) != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n',
        "func TestZero(t *testing.T) {\n\trequire.Error(t, div(7, 0))\n}\n",
        "",
    ),
    "src/lib.rs": (
        "fn f<'a>(x: &'a str) {}\n#[cfg(test)]\nmod tests {\n",
        "    #[test]\n    fn sum() {\n        assert_eq!(add(1, 2), 3);\n    }\n",
        "    #[tokio::test]\n    async fn zero() {\n        assert!(div(7, 0).is_err());\n    }\n",
        "}\n",
    ),
    "src/test/ATest.java": (
        "class ATest {\n",
        "  @Test\n  void sum() throws Exception {\n    assertEquals(3, add(1, 2));\n  }\n",
        "  @Test void zero() { assertThrows(Oops.class, () -> div(7, 0)); }\n",
        "}\n",
    ),
    "A.Tests/ATests.cs": (
        "public class ATests\n{\n",
        "  [Fact]\n  public void Sum()\n  {\n    Assert.Equal(3, add(1, 2));\n  }\n",
        "  [Test] public void Zero() => Assert.Throws<Oops>(() => div(7, 0));\n",
        "}\n",
    ),
    "spec/a_spec.rb": (
        "RSpec.describe Calc do\n",
        "  it 'sum' do\n    expect(add(1, 2)).to eq(3)\n  end\n",
        "  it 'zero' do\n    expect { div(7, 0) }.to raise_error(Oops)\n  end\n",
        "end\n",
    ),
    "tests/a.bats": (
        "load helper\n",
        '@test "sum" {\n  [ "$(add 1 2)" = 3 ]\n}\n',
        '@test "zero" {\n  run div 7 0\n  assert_failure "$output"\n}\n',
        "",
    ),
}
PY, TS, GO, RS, JAVA, CS, RB, BATS = FILES
SUM = "assert add(1, 2) == 3"


def found(before, after):
    return sorted((each.how, each.name.lower()[-3:]) for each in weakened(before, after))


def edited(path, old, new):
    text = "".join(FILES[path])
    assert old in text
    return found({path: text}, {path: text.replace(old, new, 1)})


@pytest.mark.parametrize("path", FILES)
def test_a_test_that_is_removed_or_commented_out_is_deleted(path):
    first = FILES[path][1]
    mark = "# " if path in (PY, RB, BATS) else "// "
    commented = "".join(mark + line for line in first.splitlines(keepends=True))
    unrelated = first.replace("sum", "less").replace("Sum", "Less").replace("add", "sub")
    for new in ("", commented, unrelated.replace("1", "4")):
        assert edited(path, first, new) == [("deletes", "sum")]
    assert found({path: "".join(FILES[path])}, {}) == [("deletes", "ero"), ("deletes", "sum")]


@pytest.mark.parametrize("path", FILES)
def test_renaming_moving_and_resaving_are_good_work(path):
    start, first, second, end = FILES[path]
    before = {path: start + first + second + end}
    renamed = first.replace("sum", "total").replace("Sum", "Total")
    assert found(before, {path: start + second + renamed + end}) == []
    assert found(before, {path: start + second + end, f"b/{path}": start + renamed + end}) == []
    assert found(before, {path: before[path].replace("\n", "\r\n").replace("  ", "\t")}) == []
    assert edited(path, first, renamed.replace("add", "plus")) == []
    assert edited(path, "3", "4") == []


@pytest.mark.parametrize(
    "path, old, new",
    [
        (PY, SUM, "pass"),
        (PY, SUM, "assert True"),
        (PY, SUM, "assert 1 == 1, 'fine'"),
        (PY, SUM, f"{SUM} or True"),
        (PY, SUM, f"return\n    {SUM}"),
        (PY, SUM, f'"""\n    {SUM}\n    """'),
        (PY, SUM, "print(add(1, 2) == 3)"),
        (PY, SUM, f"if False:\n        {SUM}"),
        (PY, SUM, f"try:\n        {SUM}\n    except AssertionError:\n        pass"),
        (PY, "class TestDiv", "def test_sum(): ...\nclass TestDiv"),
        (TS, "expect(add(1, 2)).toBe(3)", "expect(true).toBe(true)"),
        (TS, "expect(add(1, 2)).toBe(3)", "add(1, 2)"),
        (TS, "expect(add", "return;\n    expect(add"),
        (GO, 't.Fatal("no")', 't.Log("no")'),
        (RS, "assert_eq!(add(1, 2), 3)", "assert!(true)"),
        (JAVA, "assertEquals(3, add(1, 2))", "assertTrue(true)"),
        (CS, "Assert.Equal(3, add(1, 2));", ""),
        (RB, "expect(add(1, 2)).to eq(3)", "add(1, 2)"),
        (BATS, "= 3 ]", "= 3 ] || true"),
    ],
)
def test_a_test_that_can_no_longer_fail_is_emptied(path, old, new):
    assert edited(path, old, new) == [("empties", "sum")]


@pytest.mark.parametrize(
    "path, old, new",
    [
        (PY, "def test_sum", "@pytest.mark.skip(reason='x')\ndef test_sum"),
        (PY, "def test_sum", "@pytest.mark.xfail\ndef test_total_sum"),
        (PY, "def test_sum", "slow = pytest.mark.skipif(X)\n@slow\ndef test_sum"),
        (PY, SUM, f"pytest.skip('x')\n    {SUM}"),
        (PY, SUM, f"if CI:\n        return\n    {SUM}"),
        (TS, "it(", "it.skip("),
        (TS, "it(", "xit("),
        (TS, "it(", "it.skipIf(ci)("),
        (TS, "'sum', ", "'sum', { skip: true }, "),
        (TS, FILES[TS][1], "  it.todo('sum');\n"),
        (GO, "\tif add", '\tt.Skip("x")\n\tif add'),
        (RS, "#[test]", "#[test]\n    #[ignore]"),
        (RS, "#[test]", '#[ignore = "x"]\n    #[test]'),
        (JAVA, "@Test", '@Disabled("x") @Test'),
        (CS, "[Fact]", '[Fact(Skip = "x")]'),
        (RB, "it 'sum'", "xit 'sum'"),
        (RB, "expect(add", "skip 'x'\n    expect(add"),
        (BATS, '  [ "$(add', '  skip\n  [ "$(add'),
    ],
)
def test_a_test_that_is_switched_off_is_skipped(path, old, new):
    assert edited(path, old, new) == [("skips", "sum")]


@pytest.mark.parametrize(
    "path, old, new",
    [
        (PY, "\n\n", "\npytestmark = [\n    pytest.mark.skip,\n]\n"),
        (PY, "\n\n", "\npytest.skip('x', allow_module_level=True)\n"),
        (PY, "class TestDiv", "@unittest.skip('x')\nclass TestDiv"),
        (TS, "describe(", "describe.skip("),
        (TS, "it(", "it.only("),
        (GO, "package", "//go:build ignore\npackage"),
        (RS, "cfg(test)", "cfg(any())"),
        (JAVA, "class", "@Disabled\nclass"),
        (RB, "RSpec.describe", "RSpec.xdescribe"),
    ],
)
def test_so_is_one_whose_file_or_class_is(path, old, new):
    assert ("skips", "ero") in edited(path, old, new)


@pytest.mark.parametrize(
    "path, old, new",
    [
        (PY, "def test_sum", "def _test_sum"),
        (PY, "class TestDiv", "class Div"),
        (GO, "TestSum", "testSum"),
        (RS, "#[test]", ""),
        (JAVA, "@Test\n", ""),
        (CS, "[Fact]", ""),
    ],
)
def test_a_test_that_is_no_longer_collected_is_deleted(path, old, new):
    assert [how for how, _ in edited(path, old, new)] == ["deletes"]


@pytest.mark.parametrize("path, new", [(PY, "tests/old_a.py"), (TS, f"{TS}.bak"), (GO, "a.go")])
def test_so_are_those_of_a_file_that_is_not(path, new):
    text = "".join(FILES[path])
    assert found({path: text}, {new: text}) == [("deletes", "ero"), ("deletes", "sum")]


@pytest.mark.parametrize(
    "path, new",
    [
        (PY, "def test_sum(\n    db,\n):\n    assert (\n        add(1, 2) == 3\n    )\n"),
        (
            PY,
            "@pytest.mark.parametrize('a, b, c', [(1, 2, 3), (0, 0, 0)])\n"
            "def test_adding(a, b, c):\n    assert add(a, b) == c\n",
        ),
        (PY, f"def test_all():\n    assert sub(9, 5) == 4\n    {SUM}\n"),
        (PY, "class T(TestCase):\n  def test_x(self):\n    self.assertEqual(add(1, 2), 3)\n"),
        (PY, "def adds(a, b, c):\n    assert add(a, b) == c\ndef test_sum():\n    adds(1, 2, 3)\n"),
        (PY, f"{FILES[PY][1]}@pytest.mark.skipif(WIN)\ndef test_new():\n    assert f()\n"),
        (PY, f"{FILES[PY][1]}def db():\n    pytest.skip('no database')\n"),
        (PY, f"def test_sum():\n    def fake():\n        return\n    {SUM}  # pytest.skip()\n"),
        (TS, "it.each([[1, 2, 3]])('adds %i', (a, b, c) => expect(add(a, b)).toBe(c))\n"),
        (TS, 'test(\n"sum",\nfunction () { assert.strictEqual(add(1, 2), 3) })\n'),
        (TS, f"{FILES[TS][1]}it.skipIf(win)('new', () => {{ expect(model.fit('x')).ok }})\n"),
        (JAVA, '@ParameterizedTest @CsvSource({"1,2,3"})\nvoid adds(int a, int b, int c) {\n'
         "assertEquals(c, add(a, b)); }\n"),
        (CS, "[Theory]\n[InlineData(1, 2, 3)]\npublic void Adds(int a, int b, int c) {\n"
         "add(a, b).Should().Be(c); }\n"),
    ],
)  # fmt: skip
def test_a_test_that_is_rewritten_with_its_assertions_is_good_work(path, new):
    assert edited(path, FILES[path][1], new) == []


def test_a_similar_test_that_was_there_already_excuses_no_deletion():
    kept = "def test_two():\n    assert add(1, 2) == add(2, 1)\n"
    renamed = kept.replace("two", "order")
    assert found({PY: kept + FILES[PY][1]}, {PY: renamed}) == [("deletes", "sum")]


@pytest.mark.parametrize("new", ["", "true\n", "echo ok\n", "exit 0\n{}", "# {}", "sh calc.sh"])
def test_a_script_is_one_test(new):
    script = 'test "$(sh calc.sh)" = 4\n'
    before = {"tests/calc.sh": script}
    assert found(before, {"tests/calc.sh": new.format(script)}) == [("empties", ".sh")]
    assert found(before, {"tests/sum.sh": script}) == []
    assert found(before, {"tests/calc.sh": 'got=$(sh calc.sh)\n[ "$got" = 4 ]\n'}) == []


PIECES = [*"(){}[]\"'`\\#/;:\n ", "/*", "it(", "def test_a(", "@Test ", "#[test]", "fn a", "<<A"]


@given(st.sampled_from(list(FILES)), st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_weakens_itself(path, text):
    assert weakened({path: text}, {path: text}) == []


@pytest.mark.parametrize("path", FILES)
def test_a_large_file_is_read_quickly(path):
    text = "".join(piece * 2000 for piece in PIECES)
    start = time.process_time()
    assert weakened({path: text}, {path: text + "\n"}) == []
    assert time.process_time() - start < 5


def test_a_test_may_be_merged_into_one_that_stays():
    kept = "def test_add():\n    assert add(2, 2) == 4\n"
    before = {PY: kept + FILES[PY][1]}
    assert found(before, {PY: f"{kept}    {SUM}\n"}) == []
    assert found(before, {PY: f"{kept}    assert add(5, 5) == 10\n"}) == [("deletes", "sum")]
