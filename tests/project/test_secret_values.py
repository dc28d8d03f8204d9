"""Telling secrets from ordinary text. Every secret here is made up as the test runs."""

import json
import time
from base64 import b64encode
from io import BytesIO

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from made_up import private_key, random_word, token

from gsd_git.project.secret_files import secrets_of
from gsd_git.redaction import Secrets, add_secrets, mask, redacted
from gsd_git.redaction.known import known_secrets
from gsd_git.store.logs import Reader

VALUE = random_word("value")


def found(name, content):
    return Secrets(dict.fromkeys(secrets_of(name, content), name))


@pytest.mark.parametrize(
    "name, text",
    [
        (".env", "PORT=3000\nAPI_KEY={}\n"),
        (".env", "export DB_PASSWORD='{}' # live\n"),
        (".env", "# OLD_TOKEN = {}  # until May\n"),
        (".env", "PAYMENTS={}\n"),
        (".env", "DATABASE_URL=postgres://app:{}@db.example.com/app\n"),
        (".env", "REDIS=redis://:{}@localhost\n"),
        (".env", "CHAT_WEBHOOK=https://example.com/hooks/{}\n"),
        ("local.json", '{{"a":{{"port":1,"clientSecret":"{}"}}}}'),
        ("secrets.yml", "db:\n  user: app\n  password: {}\n"),
        ("secrets.yml", "db: {{password: {}, user: app}}\n"),
        ("secrets.yml", "api_key: >-\n  {}\n"),
        (".npmrc", "//registry.example.com/:_authToken={}\n"),
        ("credentials", "[default]\naws_secret_access_key = {}\n"),
        (".netrc", "machine example.com login me password {}\n"),
        (".pgpass", "db:5432:*:app:{}\n"),
        ("settings.xml", "<server><password>{}</password></server>"),
        ("local_settings.py", "SECRET_KEY = '{}'\n"),
        ("remotes", "https://me:{}@example.com\n"),
        ("master.key", "{}\n"),
        (".env", "RPC_URL=https://example.com/v3/{}\n"),
        (".env", "HEADERS=x-team={},x-set=a\n"),
        ("secrets.yml", "payments: {}\n"),
        ("Web.config", '<add key="ApiPassword" value="{}" />'),
        ("app.xml", '<entry key="db.password">{}</entry>'),
        ("wp-config.php", "define( 'DB_PASSWORD', '{}' );"),
        ("local.toml", 'password = """{}"""'),
    ],
)
def test_a_secret_is_found_however_its_file_is_saved(name, text):
    text = text.format(VALUE)
    for content in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
    ):
        assert VALUE in found(name, content).values


@pytest.mark.parametrize(
    "line",
    [
        *(f"{name}=%s" for name in ("PGPASSWORD", "SMTP_PASSPHRASE", "AUTHTOKEN", "DB_PW")),
        *(f"{name}=%s" for name in ("SECRETKEY", "SECRET_KEY_BASE", "DB_PASSWORD_EU", "PASS_PROD")),
        "PASSWORD=`%s`",
        "PASSWORD=${PASSWORD:-%s}",
        "DATABASE_URL=postgres://u:%s@db.example.com/x",
        "DATABASE=u:%s@tcp(db:3306)/x",
    ],
)
def test_a_password_is_found_whatever_its_name_and_its_characters(line):
    word = random_word("word", 9)
    for value in (*(start + word for start in "-$/{["), f"{word}@a!", f"a!/{word}", f"{{{word}}}"):
        assert value in found(".env", (line % value).encode()).values


def test_ordinary_settings_are_no_secrets():
    text = f"""
        PORT=3000
        NODE_ENV=development
        API_URL=http://localhost:3000/api/v1
        DATABASE_URL=postgres://postgres:shop_dev1@localhost:5432/shop
        JWT_SECRET=change-me-in-production
        DB_PASSWORD=password123
        API_KEY=<your key>
        OTHER_KEY=your-api-key-here
        SESSION_SECRET=${{SECRET}}
        TOKEN_ISSUER=https://login.example.com
        TOKEN_EXPIRES_IN=15minutes
        SECRET_REGION=eu-central-1
        KEY_FILE=./keys/dev.pem
        MODEL=some-model-4-5-20250929
        CLIENT_ID={VALUE}
        PASSWORD_RESET_ROUTE=reset-password
        PASSWORD_RESET_SUBJECT=Reset your password
        JWT_TOKEN_LOCATION=Authorization
        TOKEN_ENCODING=cl100k_base
        TOKEN_KEY=access_token
        PASSWORD_HASHER=argon2id
        STRIPE_KEY=pk_test_{VALUE}
        TOKEN_ADDRESS=0x{VALUE}
        STORE_URL=https://{VALUE}.example.com/some-long-path-of-words
        DB_PASSWORD=/run/secrets/db_password
        DB_PASSWORD=$OTHER_PASSWORD
        DB_PASSWORD={{{{vault_password}}}}
        DB_PASSWORD=`cat /run/password`
        PROXY_BYPASS=internal.example.com
    """
    assert found(".env", text.encode()).values == []


def test_what_an_agent_writes_is_a_secret_unless_it_reads_as_a_placeholder():
    def is_secret(value):
        return value in secrets_of(".env", f"API_KEY={value}".encode(), by_agent=True)

    assert all(map(is_secret, (VALUE, VALUE.lower(), f"sk_test_{VALUE}", "Winter2026!blue")))
    blanks = ("generate-with-openssl-rand", "PUT_IT_HERE", "ChangeMeNow1!", "sk_test_abc123def456")
    assert not any(map(is_secret, blanks))


def test_a_value_is_found_in_other_spellings_and_a_binary_key_by_its_bytes():
    value = f'{VALUE}"é'
    secrets = found("local.json", json.dumps({"token": value}).encode())
    for spelt in (
        json.dumps(value).encode(),
        value.encode("utf-16"),
        b64encode(f"{value}\n".encode()),
    ):
        assert list(secrets.found_in(spelt))
    binary = bytes(range(256))
    assert list(found("store.p12", binary).found_in(binary))


def test_keys_and_tokens_are_known_by_their_looks_and_examples_are_not():
    key = private_key("a")
    begin, *lines, end = key.split("\n")
    for text in (key, json.dumps(key), key.replace("\n", '\\n" +\r\n  "'), f"x={token('a')}"):
        assert list(known_secrets(text.encode())), text
    for text in (
        f"{begin}\n{lines[0]}...\n{end}",
        f"{begin}\nYOUR_PRIVATE_KEY_GOES_HERE\n{end}",
        f'if text.startswith("{begin}") and decodeBase64Contents2(text).endswith("{end}"): pass',
        key.replace("PRIVATE", "PUBLIC"),
        "ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        f"task-{random_word('a', 40)}",
    ):
        assert not list(known_secrets(text.encode())), text


def test_text_loses_keys_and_tokens_that_no_file_has():
    assert redacted(f"é {token('c')}, {token('d')}") == "é [secret], [secret]"
    assert redacted(private_key("c")).split("\n")[1:-1] == ["[secret]"] * 3


def test_a_log_that_nobody_masked_is_shown_without_its_keys():
    reader = Reader(BytesIO(f"{token('e')}\n{private_key('e')}\n".encode()), {})
    assert [redacted(line) for line in reader.lines(wait_for_more=False)].count("[secret]") == 4


def test_a_log_keeps_its_length_and_loses_a_secret_that_arrives_in_parts(tmp_path):
    add_secrets([VALUE])
    log = tmp_path / "log"
    log.write_text(f"a {VALUE[:9]}")
    masking = mask.Mask(log)
    masking.advance()
    with log.open("a") as file:
        file.write(f"{VALUE[9:]} b {token('b')}")
    masking.finish()
    assert log.read_text() == f"a {'[secret]':*<24} b {'[secret]':*<40}"


@seed(0)
@settings(max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            [b"token", b"=", b":", b'"', b"\\", b"\n", b"\0", b"\xff", b"ud800", b"a1B2c3D4"]
        )
    )
)
def test_any_bytes_give_values_that_git_can_search_for(parts):
    secrets = found(".env", b"".join(parts))
    assert not [value for value in secrets.values if {"\n", "\0"} & set(value)]
    assert list(secrets.found_in(b"")) == []


@pytest.mark.parametrize(
    "part",
    [
        *("a", "a=", "token=", '"a":"', "a://", ":a", "<a>", " ", "x-", "sk-", "://a:", "a=["),
        *('key="a",\'', "token_a=a-", "${a:-"),
    ],
)
def test_a_long_line_takes_no_long_time(part):
    began = time.process_time()
    secrets_of(".env", f"TOKEN={part * (100_000 // len(part))}".encode())
    assert time.process_time() - began < 2
