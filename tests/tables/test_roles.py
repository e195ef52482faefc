import pytest

from seedrun.errors import SeedrunError


def table(header, row):
    return "\n".join([header, *(row.format(a=a, s=s) for a in "ab" for s in (0, 1))])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("arm,seed,acc", "{a},{s},0.5"),
        ("host,run_id,system,seed,acc", "h{s},r{a}{s},{a},{s},0.5"),
        ("condition,seed,epoch,acc", "{a},{s},1,0.5\n{a},{s},2,0.75"),
    ],
)
def test_the_name_is_the_column_that_tells_a_seeds_rows_apart(read, header, row):
    assert [results.name for results in read(table(header, row))] == ["a", "b"]


def test_columns_that_would_each_do_are_named(read):
    with pytest.raises(SeedrunError, match=r"arm.*code each .* --columns name=arm"):
        read(table("arm,code,seed,acc", "{a},x{a},{s},0.5"))


def test_columns_that_would_do_together_are_named(read):
    with pytest.raises(SeedrunError, match=r"--columns name=arm\+opt"):
        read(table("arm,opt,seed,acc", "{a},x,{s},0.5\n{a},y,{s},0.5"))


@pytest.mark.parametrize("cell", ['"[0.1, 0.2]"', "[0.1, 0.2]"])
def test_a_column_of_lists_is_left_out(read, cell):
    first, _ = read(table("name,seed,class_acc,acc", f"{{a}},{{s}},{cell},0.5"))
    assert "left out column class_acc: lists" in str(first.findings)
