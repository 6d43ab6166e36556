import base64
import random
import string
import uuid

import pytest

from pillars.dbt.artifacts.secrets import Scrubber

# Every part of every secret begins with `zq`.
FORMS = [
    "password=zq1",
    "password='zq1 zq2'",
    "password='zq1''zq2\\'zq3' host=db",
    'PASSWORD = "zq1 zq2"',
    "password = zq1",
    "select 'refused password=''zq1 zq2''''zq3'' at login'",
    "select '{''api_key'': ''zq1''}'",
    "bad value password=zq1\nLINE 1: ...word=zq1' as integer)",
    "password=zq1&zq2;zq3'zq4 host=db",
    "password: zq1",
    "settings:\n  password: zq1 zq2\n  host: db",
    "password => 'zq1'",
    "password='zq1 zq2 and the message is cut",
    '{"api_key": "zq1 zq2"}',
    '{"apiKey":"zq1\\"zq2", "host": "db"}',
    "{'client_secret': b'zq1'}",
    '{\\"access_token\\": \\"zq1 zq2\\"}',
    '{"tokens": ["zq1", "zq2"]}',
    '{"credentials": {"id": "zq1", "value": "zq2"}}',
    '{"url": "https://api.example/v1?token=zq1&page=2"}',
    "<password>zq1 zq2</password>",
    "Authorization: Bearer zq1",
    "sent Authorization: Basic zq1==",
    "{'Authorization': 'Token zq1'}",
    "curl -H 'X-Api-Key: zq1'",
    "Cookie: session=zq1; other=zq2",
    "rejected Bearer zq1.zq2",
    "postgres://loader:zq1@zq2@db/shop",
    "postgres://loader:zq1/zq2:zq3#zq4@db:5432/shop",
    "https://me@example.com:zq1@host/",
    "redis://:zq1@cache",
    "https://zq1_aaaaaaaaaaaaaaaaaaaaaaaa@git.example/a.git",
    "https://blob.example/a?sv=1&sig=zq1%2Fzq2&sp=r",
    "loader:zq1@tcp(db:3306)/shop",
    "jdbc:oracle:thin:loader/zq1@db",
    "Server=db;Pwd={zq1;zq2}}zq3};Uid=me",
    "Server=db;Password=zq1 zq2;User Id=me",
    "AccountName=a;AccountKey=zq1+zq2==;EndpointSuffix=b",
    "create user me with password 'zq1'",
    "create secret (type s3, secret 'zq1/zq2')",
    "create user me identified by zq1",
    "loader --password zq1 --host db",
    "pass\x1b[0mword=zq1",
    "-----BEGIN RSA PRIVATE KEY-----\nzq1\nzq2\n-----END RSA PRIVATE KEY-----",
    "posting to https://hooks.slack.com/services/zq1/zq2",
    "rejected eyJzq1aaaaaaaa.zq2aaaaaaaa.zq3",
    "rejected ghp_" + "zq1" * 12,
    "jdbc%3Apostgresql%3A%2F%2Fdb%3Fpassword%3Dzq1",
    "postgres%3A%2F%2Floader%3Azq1%40db",
    "Incorrect API key provided: zq1",
    "rejected sk-proj-zq1",
    # These have no name that gives them away.
    "Command '['loader', '--password', 'zq1']' returned non-zero exit status 1.",
    "Command '['loader', 'zq1', \"zq2'zq3\", '-pzq4', '--pw=zq5']' timed out after 5 seconds",
    "Command '('loader', PosixPath('/zq1'), 'zq2')' returned non-zero exit status 1.",
    "Command 'PW=zq1 loader zq2 'zq3 zq4'' died with <Signals.SIGKILL: 9>.",
    "ran ['loader', '--pw', 'zq1']",
    'args=["loader", "zq1", "-a", "zq2"]',
    "curl -u me:zq1 https://host/",
    "curl --user 'me:zq1 zq2' https://host/",
    "dbt build --select a failed: curl -u me:zq1",
    "host=db pw=zq1 key=zq2 {'key': 'zq3'}",
    "https://host/users/zq1@example.com/zq2%40example.com",
    "Key (a, b)=(zq1, (zq2)) already exists.",
    "expected token\n    line 3\n      {% set k = 'zq1' x %}",
    'no var\n  Vars supplied to a = {\n      "region": "zq1"\n  }',
    "mysql -uroot -pzq1 shop",
    "redis-cli -a zq1 ping",
    "Invalid API key: zq1",
    "?login=%7B%22password%22%3A%22zq1%22%7D",
    "password%20%3D%20zq1",
    '.option("sfPassword", "zq1")',
    'spark.conf.set("fs.azure.account", "zq1)zq2")',
    "connect(host(), 'me', 'zq1 and the message is cut",
    "f(g(h('zq1')), 'zq2')",
    "[('password', 'zq1')]",
    "https://host/rates.csv?key=zq1",
    "HTTP 403 for 'https://host/a?b=zq1&code=zq2,zq3'",
    "https://host/a?zq1",
    "https://host/a#access=zq1",
    "Max retries exceeded with url: /v1/rates?appid=zq1 (Caused by a timeout)",
    "HTTPSConnectionPool(host='hooks.chat.example', port=443): failed with url: /services/zq1",
    "https://chat.example/api/webhooks/12/zq1",
    "https://chat.example/bot12:zq1/send",
    "no function\nLINE 5: select pgp_sym_encrypt(ssn, 'zq1')",
    "error\nLINE 5: where a = '' and b = E'zq1\\'zq2' and c = 'zq3''zq4' and d = $$zq5$$",
    "error\nLINE 5: ...zq1', a, 'zq2...",
    "error\nLINE 5: where a = 'zq1 zq2...",
    "error\nLINE 5: zq1' as a",
    "error\nQUERY:  select a\n  from b\n  where c = 'zq1'",
    "error\nCONTEXT:  SQL statement \"UPDATE a SET b = 'zq1'\"",
    "[SQL: INSERT INTO a VALUES ('zq1', 'zq2')]",
    'error\n== SQL ==\nfrom a where b = "zq1"\n',
    "syntax error at or near \"'zq1'\"",
    "mismatched input ''zq1''. Expecting: 'AS'",
    'Traceback:\n  File "a.py", line 3, in model\n    k = "zq1" + f\'zq2\'\nKeyError: 1',
    'error\n      2 a = "zq1"\n----> 3 b = "zq2"',
    "Could not convert string 'zq1.zq2+zq3@example.com' to INT32",
    "Key (email)=(zq1@example.com) already exists",
    "null value\nDETAIL:  Failing row contains (7, zq1, null).",
    "CSV Error on Line: 3\nOriginal Line: 7,zq1,zq2",
]


@pytest.mark.parametrize("form", FORMS)
def test_no_part_of_a_secret_is_kept(form):
    masked = Scrubber().message(f"Database Error\n  cannot connect: {form}\nnext line")
    assert "zq" not in masked
    assert masked.startswith("Database Error\n  cannot connect: ")
    assert masked.endswith("\nnext line")


@pytest.mark.parametrize(
    ("message", "masked"),
    [
        ("host=db password='x y' port=5", "host=db password='*****' port=5"),
        ("https://token:a@b/c@db/shop", "https://token:*****@db/shop"),
        ("?token=x&page=2", "?token=*****&page=2"),
        ('{"api_key": "x", "id": 7}', '{"api_key": "*****", "id": 7}'),
        ("403 for https://host/a.csv?key=x&b=y.", "403 for https://host/a.csv?key=*****&b=*****."),
        ("LINE 5: select f(ssn, 'x') from \"a\"", "LINE 5: select f(ssn, '*****') from \"a\""),
        ("no user 'sam@example.com' in the role", "no user '*****@example.com' in the role"),
        (
            "Command '['loader', '--pw', 'x']' returned non-zero exit status 3.",
            "Command '['loader', '--pw', '*****']' returned non-zero exit status 3.",
        ),
        (
            '  File "a.py", line 3\n    rates["CHF"]\n  KeyError: \'CHF\'',
            "  File \"a.py\", line 3\n    rates['*****']\n  KeyError: 'CHF'",
        ),
    ],
)
def test_what_surrounds_a_secret_stays(message, masked):
    assert Scrubber().message(message) == masked


@pytest.mark.parametrize(
    "message",
    [
        'FATAL: password authentication failed for user "loader"',
        "duplicate key=7",
        "Column 'token' cannot be resolved in 'orders'",
        "select token::text from passengers where author = 7 and compass = 3",
        "the bearer token has expired",
        "abfss://container@account.example/orders and https://host:8080/path",
        "Could not convert string 'N/A' to INT32 when casting from source column zip",
        "Failed to create table 'orders': Access Denied: Cannot select from table 'raw.orders'",
        "Model 'a' depends on ref('b'), and env_var('HOST') isn't set",
        "Use --full-refresh to rebuild it, or run dbt build --select orders+",
        "Binder Error: SELECT clause has no column 'a'; primary key: id",
        "value -1 or -Infinity is out of range for decimal(9, 2)",
        "NewConnectionError('Failed to establish a new connection: [Errno 111] refused')",
        "TrinoUserError(type=USER_ERROR, message=\"line 1:8: Column 'a' cannot be resolved\")",
        "No function matches the given name and argument types 'sum(VARCHAR)'. Did you mean 'a'?",
        "query_id=20240309_120000_00012_ab3de, Job ID: 704d83b8-6813-4e1d-b0b9-979a0b4b0747",
        "stg_s3_events_v2_2024_q1__dbt_tmp20240309120000123456 in models/staging/ga4/stg_ga4.sql",
        "org.apache.spark.SparkUnsupportedOperationException: Py4JJavaError in getOrCreateTable",
        "No files found that match s3://lake/Exports/Orders/2024/03/09/part1.parquet",
    ],
)
def test_an_ordinary_message_is_kept_whole(message):
    assert Scrubber().message(message) == message


def test_random_tokens_are_masked():
    draw = random.Random(1)
    letters = string.ascii_letters + string.digits
    tokens = [
        token
        for _ in range(200)
        for token in (
            draw.randbytes(16).hex(),
            str(uuid.UUID(bytes=draw.randbytes(16))),
            "".join(draw.choices(letters, k=32)),
            base64.b64encode(draw.randbytes(30)).decode(),
            "sk-proj-" + base64.urlsafe_b64encode(draw.randbytes(32)).decode(),
        )
    ]
    assert [t for t in tokens if t[-12:] in Scrubber().message(f"{t} was refused")] == []


@pytest.mark.parametrize("filler", ["password=zq1 ", "f('zq1', ", "https://a/b?c=zq1&", "'", "a"])
@pytest.mark.parametrize("shift", range(0, 12, 3))
def test_a_huge_message_keeps_both_ends_and_no_half_of_a_secret(filler, shift):
    masked = Scrubber().message(f"Error{'!' * shift}\n{filler * 100_000}\nKeyError: {'7' * shift}")
    assert "zq" not in masked and "q1" not in masked
    assert masked.startswith("Error") and masked.endswith(f"\nKeyError: {'7' * shift}")
    assert len(masked) <= 8000
