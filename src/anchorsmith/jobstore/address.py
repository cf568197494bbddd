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

_USER, _HOST = r"(?P<user>[^/?#]*@)?", r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?"
_DB, _QUERY = r"(?P<db>/\d*)?", r"(?:\?(?P<query>[^#]*))?"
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
    if not (found := next(filter(None, (re.fullmatch(form, url) for form in FORMS)), None)):
        raise _bad(
            "must be redis://HOST:PORT/DB, rediss://HOST:PORT/DB, unix:///PATH or "
            "redis+sentinel://HOST:PORT,HOST:PORT/NAME/DB, with any password percent-encoded"
        )
    parts = {name: text or "" for name, text in found.groupdict().items()}
    scheme, hosts, query = parts["scheme"], parts.get("hosts"), parts["query"]
    known = ANYWHERE + WITH_TLS * (scheme == "rediss") + WITH_SENTINEL * bool(hosts)
    if any(name not in known for name, _ in parse_qsl(query, keep_blank_values=True)):
        raise _bad(f"takes only these options: {', '.join(known)}")

    options = _options(f"{scheme}://{parts['user']}{parts['db']}?{query}" if hosts else url)
    connection_class = options.pop("connection_class", Connection)
    seconds = options.setdefault("socket_timeout", SOCKET_SECONDS)
    if not 1 <= seconds <= 600:
        raise _bad("needs a socket_timeout from 1 to 600 seconds")
    if parts.get("db", "")[1:] and int(parts["db"][1:]) != options["db"]:
        raise _bad("names two databases")
    if options.get("db", 0) < 0 or options.get("ssl_cert_reqs", "none") not in CHECKS:
        raise _bad(f"needs a db of 0 or more, and ssl_cert_reqs of {' or '.join(CHECKS)}")
    if "ssl_keyfile" in options and "ssl_certfile" not in options:
        raise _bad("needs ssl_certfile with ssl_keyfile")
    for name in TLS_FILES:
        if name in options and not os.access(options[name], os.R_OK):
            raise _bad(f"names a file that cannot be read in {name}")
    options["socket_connect_timeout"] = seconds
    if not hosts:
        return Address(connection_class, options, [])

    shared = {name: options[name] for name in WITH_TLS if name in options}
    shared |= {name.removeprefix("sentinel_"): options.pop(name, None) for name in WITH_SENTINEL}
    listed = ({"port": SENTINEL_PORT} | _options(f"redis://{host}") for host in hosts.split(","))
    return Address(
        connection_class, options, [each | shared for each in listed], unquote(parts["name"])
    )


def _options(url: str) -> dict[str, Any]:
    try:
        return dict(parse_url(url))
    except ValueError:
        raise _bad("has a port or an option whose value makes no sense") from None


def _bad(problem: str) -> Exception:
    return invalid(f"ANCHORSMITH_REDIS_URL {problem}")
