<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="5" skipped="1" tests="9" time="0.247" timestamp="2026-12-31T20:47:13.230231+00:00"><testcase classname="tests.test_a" name="test_good" time="0.001" /><testcase classname="tests.test_a" name="test_bad" time="0.001"><failure message="AssertionError: one&#10;  ERROR two&#10;assert 1 == 2">tests/test_a.py:5: in test_bad
    assert 1 == 2, "one\nERROR two"
E   AssertionError: one
E     ERROR two
E   assert 1 == 2</failure></testcase><testcase classname="tests.test_a" name="test_ids[a - b]" time="0.005"><failure message="AssertionError: assert 'a - b' == 'fine'&#10;  &#10;  - fine&#10;  + a - b">tests/test_a.py:7: in test_ids
    def test_ids(text): assert text == "fine"
                        ^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: assert 'a - b' == 'fine'
E     
E     - fine
E     + a - b</failure></testcase><testcase classname="tests.test_a" name="test_ids[[1] - [2]]" time="0.013"><failure message="AssertionError: assert '[1] - [2]' == 'fine'&#10;  &#10;  - fine&#10;  + [1] - [2]">tests/test_a.py:7: in test_ids
    def test_ids(text): assert text == "fine"
                        ^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: assert '[1] - [2]' == 'fine'
E     
E     - fine
E     + [1] - [2]</failure></testcase><testcase classname="tests.test_a" name="test_ids[fine]" time="0.000" /><testcase classname="tests.test_a.TestGroup" name="test_with_a_name_so_long_that_it_cannot_fit_in_the_eighty_columns_of_a_terminal" time="0.000"><failure message="assert 0">tests/test_a.py:11: in test_with_a_name_so_long_that_it_cannot_fit_in_the_eighty_columns_of_a_terminal
    def test_with_a_name_so_long_that_it_cannot_fit_in_the_eighty_columns_of_a_terminal(self): assert 0
                                                                                               ^^^^^^^^
E   assert 0</failure></testcase><testcase classname="tests.test_a.TestGroup" name="test_setup" time="0.001"><error message="failed on setup with &quot;OSError: no&quot;">tests/test_a.py:9: in broken
    def broken(): raise OSError("no")
                  ^^^^^^^^^^^^^^^^^^^
E   OSError: no</error></testcase><testcase classname="tests.test_a" name="test_skipped" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/home/ann/shop/tests/test_a.py:13: unconditional skip</skipped></testcase><testcase classname="tests.test_a" name="test_strict" time="0.000"><failure message="[XPASS(strict)] ">[XPASS(strict)] </failure></testcase></testsuite></testsuites>
