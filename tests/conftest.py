import os
import tarfile
from functools import cache
from pathlib import Path

import pytest

from anchorsmith.pipeline.local import warm_up
from support.stack import Stack

PUBLIC_DATA = Path(os.environ.get("PUBLIC_DATA") or Path(__file__).parents[2] / "shared" / "data")
# With this set, commands would go to the developer's own service.
os.environ.pop("ANCHORSMITH_SERVER", None)


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    """Compile once here, and not in every process that the tests start."""
    warm_up(everything=True)


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public datasets are not here; set PUBLIC_DATA to their folder")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def public(public_data, tmp_path_factory):
    """Unpacks a public dataset by name and returns its folder."""
    folder = tmp_path_factory.mktemp("public")

    @cache
    def unpack(name):
        with tarfile.open(public_data / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder / name

    return unpack


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """A running stack with one worker, for tests that leave it unharmed."""
    with Stack(tmp_path_factory.getbasetemp()) as stack:
        stack.start_redis()
        stack.start_worker()
        stack.start_front()
        yield stack


@pytest.fixture
def stack(tmp_path_factory):
    """A stack of the test's own, with nothing started."""
    with Stack(tmp_path_factory.getbasetemp(), lease_seconds=1) as stack:
        yield stack


@pytest.fixture
def distant(monkeypatch, tmp_path_factory):
    """Our own stand-in for S3, on loopback, with a new cache."""
    from support import distant_store

    monkeypatch.setenv("ANCHORSMITH_CACHE_FOLDER", str(tmp_path_factory.mktemp("cache")))
    with distant_store.serving(distant_store.DistantStore()) as store:
        for name, value in distant_store.environment(store.url).items():
            monkeypatch.setenv(name, value)
        yield store


@pytest.fixture
def s3(monkeypatch, tmp_path_factory):
    """An S3 server on loopback, which this process and any that it starts are pointed at."""
    from support.s3 import serving

    monkeypatch.setenv("ANCHORSMITH_CACHE_FOLDER", str(tmp_path_factory.mktemp("cache")))
    with serving() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
