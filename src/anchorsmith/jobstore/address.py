"""The forms of ANCHORSMITH_REDIS_URL. An error never quotes it, since it may hold a password."""

import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote

from redis.connection import Connection, parse_url

from anchorsmith.errors import invalid

SOCKET_SECONDS = 3.0
SENTINEL_PORT = 26379
ANYWHERE = ("db", "username", "password", "socket_timeout")
TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
WITH_TLS = (*TLS_FILES, "ssl_cert_reqs", "ssl_check_hostname")
CHECKS = ("required", "optional", "none")
WITH_SENTINEL = ("sentinel_username", "sentinel_password")

_USER = r"(?P<user>[^/?#]*@)?"
_HOST = r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?"
_DB = r"(?P<db>/\d*)?"
_QUERY = r"(?:\?(?P<query>[^#]*))?"
FORMS = (
    rf"(?P<scheme>rediss?)://{_USER}(?:{_HOST})?{_DB}{_QUERY}",
    rf"(?P<scheme>unix)://{_USER}/[^?#]+{_QUERY}",
    rf"(?P<scheme>rediss?)\+sentinel://{_USER}(?P<hosts>{_HOST}(?:,{_HOST})*)"
    rf"/(?P<name>[^/?#]+){_DB}{_QUERY}",
)


@dataclass(frozen=True)
class Address:
    connection_class: type[Connection]
    options: dict[str, Any]
    """For a connection to the primary."""
    sentinels: list[dict[str, Any]]
    """The options for a connection to each."""
    primary_name: str = ""


def parse(url: str) -> Address:
    found = next(filter(None, (re.fullmatch(form, url) for form in FORMS)), None)
    if not found:
        raise _bad(
            "must be redis://HOST:PORT/DB, rediss://HOST:PORT/DB, unix:///PATH or "
            "redis+sentinel://HOST:PORT,HOST:PORT/NAME/DB, with any password percent-encoded"
        )
    parts = found.groupdict("")
    scheme = parts["scheme"]
    query = parts["query"]
    sentinel_hosts = parts.get("hosts")
    known: tuple[str, ...] = ANYWHERE
    if scheme == "rediss":
        known += WITH_TLS
    if sentinel_hosts:
        known += WITH_SENTINEL
        # What is left of the URL describes the primary.
        url = f"{scheme}://{parts['user']}{parts['db']}?{query}"
    if any(name not in known for name, _ in parse_qsl(query, keep_blank_values=True)):
        raise _bad(f"takes only these options: {', '.join(known)}")

    options = _options(url)
    connection_class = options.pop("connection_class", Connection)
    options["socket_connect_timeout"] = options.setdefault("socket_timeout", SOCKET_SECONDS)
    _check(options, db_in_path=parts.get("db", "")[1:])
    if not sentinel_hosts:
        return Address(connection_class, options, [])

    shared = {name: options[name] for name in WITH_TLS if name in options}
    for name in WITH_SENTINEL:
        shared[name.removeprefix("sentinel_")] = options.pop(name, None)
    sentinels = [
        {"port": SENTINEL_PORT} | _options(f"redis://{host}") | shared
        for host in sentinel_hosts.split(",")
    ]
    return Address(connection_class, options, sentinels, unquote(parts["name"]))


def _check(options: dict[str, Any], db_in_path: str) -> None:
    if not 1 <= options["socket_timeout"] <= 600:
        raise _bad("needs a socket_timeout from 1 to 600 seconds")
    if db_in_path and int(db_in_path) != options["db"]:
        raise _bad("names two databases")
    if options.get("db", 0) < 0 or options.get("ssl_cert_reqs", "none") not in CHECKS:
        raise _bad(f"needs a db of 0 or more, and ssl_cert_reqs of {' or '.join(CHECKS)}")
    if "ssl_keyfile" in options and "ssl_certfile" not in options:
        raise _bad("needs ssl_certfile with ssl_keyfile")
    for name in TLS_FILES:
        if name in options and not os.access(options[name], os.R_OK):
            raise _bad(f"names a file that cannot be read in {name}")


def _options(url: str) -> dict[str, Any]:
    try:
        return dict(parse_url(url))
    except ValueError:
        raise _bad("has a port or an option whose value makes no sense") from None


def _bad(problem: str) -> Exception:
    return invalid(f"ANCHORSMITH_REDIS_URL {problem}")
