import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedrun.render.digits import mean_std
from seedrun.render.text import plain


@pytest.mark.parametrize(
    ("mean", "std", "text"),
    [
        (0.91234, 0.00412, "0.912 ± 0.004"),
        (0.91234, 0.00188, "0.9123 ± 0.0019"),
        (0.6432, 0.347, "0.64 ± 0.35"),
        (11919.76, 1316.9, "11920 ± 1317"),
        (0.5, 0, "0.5 ± 0"),
        (3e-14, 2e-15, "3.00e-14 ± 2.0e-15"),
    ],
)
def test_a_mean_is_rounded_to_its_spread(mean, std, text):
    assert mean_std(mean, std) == text


@given(st.floats(allow_nan=False), st.floats(min_value=0, max_value=1e12))
def test_any_numbers_stay_short(mean, std):
    assert len(mean_std(mean, std)) < 50


@given(st.text())
def test_plain_text_holds_no_control_character(text):
    assert len(plain(text).splitlines()) <= 1
    assert "\x1b" not in plain(text)
