"""The names of a service's projects, datasets, versions, jobs and results.

A name is a path such as `projects/default/datasets/pcb/versions/3`. Names become parts of Redis
keys, so nothing unchecked gets through.
"""

import ipaddress
import os
import re

from anchorsmith.errors import invalid

DEFAULT_SERVER = "127.0.0.1:50051"
DEFAULT_PROJECT = "projects/default"
OWN_PROJECT = "projects/-"
"""Stands for the token's project, or for the default one where there are no tokens."""

PROJECT = r"projects/[a-z0-9][a-z0-9_-]{0,62}"
WORD = r"\w(?:[\w.+@:-]|%2F){0,127}"


def checked(name: str, *collections: str) -> str:
    """Returns `name` if it is a project's, followed by a member of each of the `collections`."""
    members = "".join(f"/{each}/*" for each in collections)
    if not re.fullmatch(PROJECT + members.replace("*", WORD), name):
        raise invalid(
            f"{name[:200]!r} is not a name of the form projects/*{members}, with letters, digits "
            "and . _ + @ : - in each part, and a project's in lower case"
        )
    return name


def is_version(name: object) -> bool:
    """Whether this has the form of a dataset version's full name."""
    return bool(re.fullmatch("projects/[^/]+/datasets/[^/]+/versions/[^/]+", str(name)))


def new_id() -> str:
    return os.urandom(8).hex()


def anchor_set_of(job: str) -> str:
    """Returns the name of a job's result."""
    return f"{project_of(job)}/anchorSets/{job.rpartition('/')[2]}"


def project_of(name: str) -> str:
    return "/".join(name.split("/")[:2])


def narrowest(project: str, dataset: str, version: str) -> str:
    """The name of the version; without one, of the dataset; without that, of the project."""
    if version and not dataset:
        raise invalid("a version needs a dataset")
    if not dataset:
        return project
    if not version:
        return checked(f"{project}/datasets/{_escaped(dataset)}", "datasets")
    return checked(version_name(project, dataset, version), "datasets", "versions")


def version_name(project: str, dataset: object, version: object) -> str:
    """Returns a version's full name without checking it, as a client sends it."""
    return f"{project}/datasets/{_escaped(dataset)}/versions/{_escaped(version)}"


def _escaped(word: object) -> str:
    return str(word).replace("/", "%2F")


def dataset_and_version(name: str) -> list[str]:
    """Returns the dataset and the version in a name, as the user gave them."""
    return [word.replace("%2F", "/") for word in name.split("/")[3::2]]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
