"""Results that come through a pipe."""

import json

import pytest

TABLE = "name,seed,acc\na,0,1\na,1,2\na,2,4\nb,0,2\nb,1,5\nb,2,4\n"


def shell(folder, line, **options):
    return folder.run("bash", "-c", line, timeout=60, **options)


@pytest.mark.parametrize(
    "line",
    [
        "seedrun report --format json <(cat r.csv)",
        "cat r.csv | seedrun report --format json -",
        "seedrun report --format json /dev/stdin < r.csv",
        "mkfifo p; timeout 30 cp r.csv p & seedrun report --format json p",
        "cat r.csv | seedrun power --format json -",
        "cat r.csv | seedrun lottery --format json /dev/stdin",
    ],
)
def test_a_piped_table_reads_like_its_file(folder, line):
    folder.write("r.csv", TABLE)
    command = line.partition("seedrun ")[2].split()[0]
    assert json.loads(shell(folder, line).stdout) == folder.json(command, "r.csv")


def test_a_piped_bundle_is_a_bundle_and_no_table(folder):
    folder.seedrun("exec", "--name", "a", "--seeds", "0-2", "--", "sh", "-c", "echo acc: 0.$SEED")
    folder.seedrun("export", "-o", "b.json")
    piped = shell(folder, "cat b.json | seedrun report --format json -")
    assert json.loads(piped.stdout) == folder.json("report", "b.json")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("true | seedrun report -", "Nothing came through -"),
        ("yes | seedrun report -", "More than 100 MB"),
        ("(cat r.csv; echo b,3,x) | seedrun report /dev/stdin", "/dev/stdin, row 8: acc is 'x'"),
    ],
)
def test_a_bad_pipe_is_named(folder, line, message):
    folder.write("r.csv", TABLE)
    assert message in shell(folder, line, code=2).stderr
