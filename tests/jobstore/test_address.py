import pytest

from anchorsmith import InputError
from anchorsmith.jobstore.address import parse


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://host", {"host": "host", "socket_timeout": 3}),
        ("redis://me:p%40ss@[::1]:7/2", {"host": "::1", "port": 7, "db": 2, "password": "p@ss"}),
        ("redis://host/?db=4&socket_timeout=9", {"db": 4, "socket_timeout": 9}),
        ("unix:///run/r.sock?db=1&password=x", {"path": "/run/r.sock", "db": 1, "password": "x"}),
        (f"rediss://:x@host/0?ssl_ca_certs={__file__}", {"ssl_ca_certs": __file__}),
        ("redis+sentinel://me:x@a,b:1/main/5", {"username": "me", "password": "x", "db": 5}),
    ],
)
def test_documented_forms(url, expected):
    assert expected.items() <= parse(url).options.items()


def test_sentinels_have_their_own_password_and_share_tls():
    address = parse("rediss+sentinel://:x@a,b:1/main?sentinel_password=y&ssl_cert_reqs=none")
    shared = {"username": None, "password": "y", "ssl_cert_reqs": "none"}
    assert address.sentinels == [
        {"host": "a", "port": 26379, **shared},
        {"host": "b", "port": 1, **shared},
    ]
    assert (address.primary_name, address.connection_class.__name__) == ("main", "SSLConnection")


@pytest.mark.parametrize(
    "url",
    [
        "host:6379",
        "sentinel://:secret@a;sentinel://b",
        "redis://:sec/ret@host",
        "redis://:secret@host/zero",
        "redis://:secret@host:99999",
        "redis://:secret@host/1?db=2",
        "redis://:secret@host?db=x",
        "redis://:secret@host?socket_timeout=0",
        "redis://:secret@host?decode_responses=1",
        "redis://:secret@host?ssl_cert_reqs=none",
        "rediss://:secret@host?ssl_ca_certs=/no/such/file",
        "rediss://:secret@host?ssl_cert_reqs=CERT_REQUIRED",
        "redis://:secret@host?db=-1",
        "redis+sentinel://:secret@a,b",
    ],
)
def test_other_forms_are_refused_without_the_password(url):
    with pytest.raises(InputError, match="ANCHORSMITH_REDIS_URL") as refused:
        parse(url)
    assert "secret" not in str(refused.value)
