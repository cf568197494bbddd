"""Resource names. They become parts of Redis keys, so nothing unchecked gets through."""

import os
import re

from anchorsmith.errors import invalid

DEFAULT_SERVER = "127.0.0.1:50051"
DEFAULT_PROJECT = "projects/default"
PROJECT = r"projects/[a-z0-9][a-z0-9_-]{0,62}"


def project(parent: str) -> str:
    if parent and not re.fullmatch(PROJECT, parent):
        raise invalid(
            f"{parent[:100]!r} is not a project; give projects/NAME, in lower case letters, "
            "digits, - and _"
        )
    return parent or DEFAULT_PROJECT


def checked(name: str, collection: str) -> str:
    if not re.fullmatch(rf"{PROJECT}/{collection}/[\w-]{{1,64}}", name, re.ASCII):
        raise invalid(f"{name[:100]!r} is not a name of the form projects/*/{collection}/*")
    return name


def new_job(parent: str) -> str:
    return f"{parent}/jobs/{os.urandom(8).hex()}"


def anchor_set_of(job: str) -> str:
    return f"{project_of(job)}/anchorSets/{job.rpartition('/')[2]}"


def project_of(name: str) -> str:
    return "/".join(name.split("/")[:2])
