"""Who is calling, and what they may see."""

import hashlib
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import yaml

from anchorsmith.environment import PREFIX
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.files import to_text
from anchorsmith.settings import Settings
from anchorsmith.spec import names
from anchorsmith_service.reloading import Reloading

SHORTEST_TOKEN = 16


class _Grant(msgspec.Struct, forbid_unknown_fields=True):
    project: str
    roots: list[str] = []
    token: str = ""
    sha256: str = ""
    name: str = ""
    read_only: bool = False


@dataclass(frozen=True)
class Caller:
    project: str = ""
    """Empty where there are no tokens: then any project may be named."""
    roots: list[str] | None = None
    token_name: str = ""
    read_only: bool = False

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
        path = settings.tokens_file
        self.tokens = Reloading(partial(_callers, path), path) if path else None
        if names.is_loopback(settings.host):
            return
        if not self.tokens and not settings.allow_anonymous:
            raise invalid(
                f"{settings.host} is beyond loopback and there is no authentication; set "
                f"{PREFIX}TOKENS_FILE, or {PREFIX}ALLOW_ANONYMOUS=true if nobody else can reach it"
            )
        if self.tokens and not (settings.tls_cert or settings.allow_plaintext):
            raise invalid(
                f"tokens would cross the network in the clear; set {PREFIX}TLS_CERT and "
                f"{PREFIX}TLS_KEY, or {PREFIX}ALLOW_PLAINTEXT=true if a proxy provides TLS"
            )

    def caller(self, context: Any) -> Caller:
        """Returns who makes this gRPC call. Raises unless its token is good."""
        if not self.tokens:
            return Caller()
        header = dict(context.invocation_metadata() or ()).get("authorization", "")
        scheme, _, token = header.partition(" ")
        # Looking up a hash takes no longer for a token that is nearly right.
        caller = self.tokens.value.get(_hash(token))
        if caller and scheme.lower() == "bearer":
            return caller
        problem = "the token is not valid" if header else "this service needs a token"
        raise InputError(Reason.UNAUTHENTICATED, f"{problem}; give one in {PREFIX}TOKEN")


def _callers(path: str, data: bytes) -> dict[str, Caller]:
    """By the hash of their token. `[]` lets nobody in, but an empty file is a mistake."""
    try:
        listed = yaml.load(to_text(data, "strict"), yaml.BaseLoader)
        grants = msgspec.convert(listed, list[_Grant], strict=False)
    except (yaml.YAMLError, ValueError, RecursionError):
        # The parser's own message would quote the file.
        raise invalid(
            f"{path} must be a YAML list of project, token or sha256, roots, name and read_only"
        ) from None
    callers = {}
    for place, grant in enumerate(grants, 1):
        entry = f"entry {place} of {path}"
        digest = _hash(grant.token) if grant.token else grant.sha256.lower()
        if 0 < len(grant.token) < SHORTEST_TOKEN or len(digest) != 64:
            raise invalid(f"{entry} needs a token of {SHORTEST_TOKEN}+ characters or a sha256")
        if digest in callers:
            raise invalid(f"{entry} repeats a token")
        project = f"projects/{grant.project}"
        if not re.fullmatch(names.PROJECT, project):
            raise invalid(f"{entry} needs a project of a-z, 0-9, _ and -")
        name = printable(grant.name[:128]) or f"unnamed token of {grant.project}"
        callers[digest] = Caller(project, grant.roots, name, grant.read_only)
    return callers


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
