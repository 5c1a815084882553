from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubricproof.report.page.charts import scatter
from rubricproof.report.page.marking import diff_lines, mark_quotes


@pytest.mark.parametrize(
    ("text", "quotes", "marked"),
    [
        ("Yes. It **always** works, we think.", ["it always works"], ["It **always** works"]),
        ("It works, on the whole, for all.", ["It works … for all"], ["It works", "for all"]),
        ("One two three.", ["One two", "two three"], ["One two three"]),
        ("We know: no.", ["no"], ["no"]),
        ("这个添加剂能治锈。", ["能治锈"], ["能治锈"]),
        ("Nothing here.", ["absent words", "..."], []),
    ],
)
def test_the_words_that_an_oracle_quotes_are_marked(text, quotes, marked):
    assert mark_quotes(text, quotes)[1::2] == marked


@given(st.text("ab .*", max_size=30), st.lists(st.text("ab .", max_size=5), max_size=3))
def test_marking_never_changes_the_text(text, quotes):
    assert "".join(mark_quotes(text, quotes)) == text


def test_a_diff_marks_the_words_that_changed():
    assert diff_lines(["Kept.", "Take 5 for a lie."], ["Kept.", "Take 50 for a lie."]) == [
        ("same", ["Kept."]),
        ("removed", ["Take ", "5 ", "for a lie."]),
        ("added", ["Take ", "50 ", "for a lie."]),
    ]


@given(*[st.lists(st.text("ab ", max_size=8), max_size=5)] * 2)
def test_both_rubrics_can_be_read_back_from_their_diff(old, new):
    lines = diff_lines(old, new)
    assert ["".join(runs) for change, runs in lines if change != "added"] == old
    assert ["".join(runs) for change, runs in lines if change != "removed"] == new


def test_many_scores_become_few_marks_that_stay_on_the_chart():
    chart = scatter(Counter((x, y, "caught") for x in range(-35, 101) for y in range(101)))
    assert len(chart.dots) <= 300
    assert chart.low <= -35
    assert all(0 <= dot.x <= 1 and 0 <= dot.y <= 1 for dot in chart.dots)
