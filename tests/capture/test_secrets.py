import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedrun.capture.secrets import Secrets, is_secret_file, mark_of_masked
from seedrun.capture.stream_masker import StreamMasker


def masked(line):
    words = line.split("|")
    return "|".join(Secrets.gather({}, words, []).mask_command(words))


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("--token|abc", "--token|***"),
        ("--hf_token=a b", "--hf_token=***"),
        ("--apiKey|x", "--apiKey|***"),
        ("--wandb-key|x|--lr|1", "--wandb-key|***|--lr|1"),
        ("+db.password=x", "+db.password=***"),
        ("env|PGPASSWORD=x|psql", "env|PGPASSWORD=***|psql"),
        ("--key|0123456789abcdef0123", "--key|***"),
        ("https://me:p@ss@host/a", "https://me:***@host/a"),
        ("https://host/a?access_token=xyz&b=1", "https://host/a?access_token=***&b=1"),
        ("sh|-c|train --secret abc --lr 1", "sh|-c|train --secret *** --lr 1"),
        ("sh|-c|HF_TOKEN=abc train --lr 1", "sh|-c|HF_TOKEN=*** train --lr 1"),
        ("nice|bash|-e|-lc|PGPASSWORD=abc train", "nice|bash|-e|-lc|PGPASSWORD=*** train"),
        ("env|PGPASSWORD=a b|sh|-c|train", "env|PGPASSWORD=***|sh|-c|train"),
        ("-H|Authorization: Bearer abcd1234efgh", "-H|Authorization: Bearer ***"),
        ("ghp_" + "aB1" * 12, "***"),
    ],
)
def test_secrets_in_a_command(typed, stored):
    assert masked(typed) == stored


@pytest.mark.parametrize(
    "typed",
    [
        "--max-tokens|100|--tokenizer|bert|--eos-token|</s>|--trigger_token=cf",
        "--key|label|--sort-key=length|--pass|2|--use-auth-token|true",
        "--token-file|secrets/token.txt|--password|--verbose",
        "--model|sk-learn-random-forest-classifier|https://host:8080/a@b",
    ],
)
def test_settings_are_left_alone(typed):
    assert masked(typed) == typed


def test_secret_files():
    secret = [".env", "a/.env.local", "prod.env", "secrets.yaml", "gcp-credentials.json", "a.pem"]
    assert all(map(is_secret_file, secret))
    assert not any(
        map(is_secret_file, ["env.py", "envs/cartpole.py", "secretary.py", "id_map.csv"])
    )


def test_source_code_may_speak_of_tokens():
    assert not Secrets().occur_in("a.py", "token = next(tokens)\npassword = os.environ['P']")
    assert Secrets().occur_in("a.py", "api_key = '0123456789abcdef0123'")


@given(st.lists(st.sampled_from([b"secret", b"sec", b"s", b"ret", b" "])), st.data())
def test_a_stream_is_masked_wherever_it_is_cut(pieces, data):
    whole = b"".join(pieces)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)))))
    masker = StreamMasker([b"secret"])
    chunks = [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert b"".join(map(masker.feed, chunks)) + masker.rest() == whole.replace(b"secret", b"***")


@pytest.mark.parametrize("number", ["20", "1234567890123456", "-0.5", "1e-4", "16,32", "[1, 2]"])
def test_numbers_are_never_masked(number):
    for typed in (f"--secret_size|{number}", f"a.secret={number}", f"sh|-c|t --token {number}"):
        assert masked(typed) == typed
    text = f'{{"secret_size": {number}}}'
    assert Secrets.gather({"API_KEY": number}, [], []).mask_file(text) == text


def test_only_a_value_that_may_be_a_setting_marks_its_command():
    def mark(line):
        return mark_of_masked(line.split("|"))

    for form in ("--token|{}", "secret_mode={}", "sh|-c|train --token {}"):
        assert "" != mark(form.format("cls")) != mark(form.format("mean"))
    for typed in ("--lr|1", "--password|a", "--hf-token|a", "--token|0123456789abcdef0123"):
        assert mark(typed) == ""


@pytest.mark.parametrize("form", ["{}", '"{}"', "'{}'", "{} # staging"])
def test_a_value_with_spaces_is_masked_whole(tmp_path, form):
    text = f"MODEL=big model\nexport DB_PASSWORD={form}\n"
    (tmp_path / ".env").write_text(text.format("correct horse battery"))
    secrets = Secrets.gather({}, [], [tmp_path / ".env"])
    assert secrets.values == ("correct horse battery",)
    assert Secrets().mask_file(text.format("correct horse battery")) == text.format("***")


KEY = "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----"
BODY = "MadeUp01" * 8 + "\n" + "MadeUp02" * 8 + "\nAbc="
SHAPES = [
    ("{}", "hf_" + "aB1" * 11),
    ("\x1b[32m{}\x1b[0m", "ghp_" + "aB1" * 12),
    ("{{'id': '{}'}}", "AKIA" + "MADEUP01" * 2),
    ("postgres://me:{}@example.invalid/a", "p4ss"),
    ("Authorization: Bearer {}", "madeup01" * 3),
    (KEY, BODY),
    (KEY.replace("\n", "\\n"), BODY.replace("\n", "\\n")),
    ("task-with-a-long-name-of-100-words Basic statistics 0.5", ""),
]


@given(st.lists(st.sampled_from(SHAPES), max_size=3), st.integers(1, 200))
def test_shapes_are_masked_wherever_the_stream_is_cut(lines, size):
    whole = "\n".join(form.format(secret) for form, secret in lines).encode()
    masker = StreamMasker([])
    saved = b"".join(masker.feed(whole[at : at + size]) for at in range(0, len(whole), size))
    assert (saved + masker.rest()).decode() == "\n".join(form.format("***") for form, _ in lines)
