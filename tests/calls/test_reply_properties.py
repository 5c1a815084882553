import json
import os
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from rubricproof.errors import CallFailed
from rubricproof.models.dialects import AnthropicMessages, ChatCompletions, MalformedReply
from rubricproof.roles.replies import final_object, number_in, without_reasoning

RUNS = int(os.environ.get("PROPERTY_RUNS", "200"))
seeded = settings(derandomize=True, deadline=None, max_examples=RUNS, database=None)
PIECES = ["<think>", "</think>", "{", "}", '"', '{"score":', "[", "1e999", "\\", ",", "\n", "5"]
KEYS = ["choices", "message", "content", "usage", "text", "type", "stop_reason", "finish_reason"]
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@seeded
@given(soup, soup)
def test_any_reply_gives_an_object_nothing_or_a_failure(text, quoted):
    with suppress(CallFailed):
        assert isinstance(final_object(without_reasoning(text), quoted), dict | None)


@seeded
@given(soup, st.integers(0, 100))
def test_whatever_a_reason_says_the_score_beside_it_is_read(reason, score):
    reply = json.dumps({"reason": reason, "score": score})
    assert final_object(without_reasoning(reply))["score"] == score


@seeded
@given(values)
def test_a_score_is_in_range_or_a_failure(value):
    with suppress(CallFailed):
        assert 0 <= number_in(value, 100) <= 100


@seeded
@given(values, st.sampled_from([ChatCompletions(), AnthropicMessages()]))
def test_any_body_gives_text_or_is_malformed(body, dialect):
    with suppress(MalformedReply):
        assert isinstance(dialect.read(body).text, str)


def test_huge_broken_replies_give_nothing():
    assert final_object('{"a":' * 200_000) is None
    assert final_object('{"' * 500_000) is None
