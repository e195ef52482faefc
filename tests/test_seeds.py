import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedrun.errors import SeedrunError
from seedrun.seeds import LARGEST_SEED, format_seeds, name_seeds, parse_seeds


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("0-4", [0, 1, 2, 3, 4]),
        ("7,0,1", [7, 0, 1]),
        ("0-2,10", [0, 1, 2, 10]),
        ("42", [42]),
        (" 0 – 2, 5\n6,", [0, 1, 2, 5, 6]),
        ("4294967295", [LARGEST_SEED]),
    ],
)
def test_lists(text, seeds):
    assert parse_seeds(text) == seeds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("-1", "0 to 4294967295"),
        ("0,-1", "0 to 4294967295"),
        ("4294967296", "0 to 4294967295"),
        ("9" * 5000, "too large"),
        ("4-0", "backward"),
        ("0-3,2", "twice"),
        ("0-100000", "100,000"),
        ("0-4294967295", "100,000"),
        ("1.5", "not a seed"),
        ("٣", "not a seed"),
    ],
)
def test_bad_lists(text, cause):
    with pytest.raises(SeedrunError, match=cause):
        parse_seeds(text)


@given(st.sets(st.integers(0, 40) | st.integers(0, LARGEST_SEED), min_size=1))
def test_a_formatted_list_reads_back(seeds):
    assert parse_seeds(format_seeds(seeds)) == sorted(seeds)


@given(st.text("0123456789-, x–\n", max_size=12))
def test_any_text_gives_distinct_seeds_or_a_message(text):
    with contextlib.suppress(SeedrunError):
        seeds = parse_seeds(text)
        assert len(set(seeds)) == len(seeds) > 0
        assert all(0 <= seed <= LARGEST_SEED for seed in seeds)


def test_long_lists_are_cut_in_messages():
    assert name_seeds([3]) == "seed 3"
    assert len(name_seeds(range(0, 5000, 2))) < 80


def test_a_range_may_have_a_step():
    assert parse_seeds("0-4000:1000,7") == [0, 1000, 2000, 3000, 4000, 7]
    with pytest.raises(SeedrunError, match="step of 0"):
        parse_seeds("0-4:0")
