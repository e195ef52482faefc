from hypothesis import given
from hypothesis import strategies as st

from seedrun.child._seedrun.libraries.replies import Reply

KEYS = ["content", "reasoning", "text", "role", "type", "tool_calls", "stop_reason"]
VALUES = st.sampled_from([None, "", "a", "é\ud83d", [{"index": 0, "function": {"name": "f"}}]])
PARTS = st.fixed_dictionaries(
    {"delta": st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3)},
    optional={"index": st.integers(0, 1), "finish_reason": st.sampled_from([None, "stop"])},
)
EVENTS = PARTS | st.fixed_dictionaries({"choices": st.lists(PARTS, max_size=2)})


@given(st.lists(EVENTS, max_size=6))
def test_the_quick_way_gives_the_same_digest_and_end(events):
    slow, quick = Reply(choices=2), Reply(choices=2)
    for event in events:
        is_last = slow.add(event)
        assert is_last == (not quick.add_quickly(event) and quick.add(event))
        if is_last:
            break
    assert quick.digest(b"request") == slow.digest(b"request")


def test_digests_stay_comparable_with_those_in_stores():
    reply = Reply(choices=1)
    call = {"index": 1, "function": {"arguments": "{}"}}
    reply.add({"choices": [{"index": 0, "delta": {"content": "é", "tool_calls": [call]}}]})
    assert reply.add_quickly({"choices": [{"index": 0, "delta": {"role": "a", "content": "!"}}]})
    reply.add({"data": [{"index": 0, "embedding": [0.5]}], "content": [{"input": {"ß": 1}}]})
    assert reply.digest(b"request") == "41d8523f"
