"""Who is calling, and what they may see."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec
import yaml

from anchorsmith.environment import PREFIX
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.files import read_whole, to_text
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names

SHORTEST_TOKEN = 16


class _Grant(msgspec.Struct, forbid_unknown_fields=True):
    project: str
    roots: list[str] = []
    token: str = ""
    sha256: str = ""


@dataclass(frozen=True)
class Caller:
    project: str = ""
    """Empty where there are no tokens: then any project may be named."""
    roots: list[str] | None = None

    def name(self, given: str, *collections: str) -> str:
        """The checked name of a resource that this caller may see; of a project, by default."""
        if names.project_of(given) in ("", names.OWN_PROJECT):
            given = (self.project or names.DEFAULT_PROJECT) + given.removeprefix(names.OWN_PROJECT)
        names.checked(given, *collections)
        if self.project and names.project_of(given) != self.project:
            raise InputError(Reason.OTHER_PROJECT, f"this token is for {self.project} alone")
        return given


class Access:
    def __init__(self, settings: Settings) -> None:
        self._callers = _read_tokens(settings.tokens_file) if settings.tokens_file else None
        if names.is_loopback(settings.host):
            return
        if self._callers is None and not settings.allow_anonymous:
            raise invalid(
                f"{settings.host} is beyond loopback and there is no authentication; set "
                f"{PREFIX}TOKENS_FILE, or {PREFIX}ALLOW_ANONYMOUS=true if nobody else can reach it"
            )
        if self._callers and not (settings.tls_cert or settings.allow_plaintext):
            raise invalid(
                f"tokens would cross the network in the clear; set {PREFIX}TLS_CERT and "
                f"{PREFIX}TLS_KEY, or {PREFIX}ALLOW_PLAINTEXT=true if a proxy provides TLS"
            )

    def caller(self, metadata: Any) -> Caller:
        if self._callers is None:
            return Caller()
        header = next((value for key, value in metadata or () if key == "authorization"), "")
        scheme, _, token = header.partition(" ")
        # Looking up a hash takes no longer for a token that is nearly right.
        if scheme.lower() == "bearer" and (found := self._callers.get(_hash(token))):
            return found
        problem = "the token is not valid" if header else "this service needs a token"
        raise InputError(Reason.UNAUTHENTICATED, f"{problem}; give one in {PREFIX}TOKEN")


def _read_tokens(path: str) -> dict[str, Caller]:
    data = read_whole(path, 1 << 24)
    try:
        listed = yaml.load(to_text(data, "strict"), yaml.BaseLoader)
        grants = msgspec.convert(listed, list[_Grant])
    except (yaml.YAMLError, ValueError):
        # The parser's own message would quote the file.
        raise invalid(
            f"{path} must be a YAML list of project, roots, and token or sha256"
        ) from None
    callers = {}
    for place, grant in enumerate(grants, 1):
        if len(grant.token) < SHORTEST_TOKEN if grant.token else len(grant.sha256) != 64:
            raise invalid(
                f"entry {place} of {path} needs a token of {SHORTEST_TOKEN}+ characters or a sha256"
            )
        digest = _hash(grant.token) if grant.token else grant.sha256.lower()
        if digest in callers:
            raise invalid(f"entry {place} of {path} repeats a token")
        callers[digest] = Caller(names.checked(f"projects/{grant.project}"), grant.roots)
    if not callers:
        raise invalid(f"{path} holds no tokens")
    return callers


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
