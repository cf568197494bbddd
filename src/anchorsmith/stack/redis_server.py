"""A Redis-compatible server: one on the PATH, or else Valkey from conda-forge, fetched once."""

import asyncio
import fcntl
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from anchorsmith.errors import Reason, ServiceError

VALKEY_MAJOR = 9

log = logging.getLogger(__name__)


def command(folder: Path, socket: Path) -> list[str]:
    """Serves on `socket` alone, and has each write on disk in `folder` before it answers."""
    settings = {
        "port": 0,
        "unixsocket": socket,
        "unixsocketperm": 700,
        "dir": folder,
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        # Rewriting the log is costly while a large job runs, and boxes do not compress.
        "auto-aof-rewrite-min-size": "1gb",
        "rdbcompression": "no",
        "maxmemory-policy": "noeviction",
        "logfile": "redis.log",
    }
    words = [program()]
    for name, value in settings.items():
        words += f"--{name}", str(value)
    return words


def program() -> str:
    if found := shutil.which("valkey-server") or shutil.which("redis-server"):
        return found
    cache = platformdirs.user_cache_path("anchorsmith", ensure_exists=True)
    prefix = cache / f"valkey-{VALKEY_MAJOR}"
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            _fetch(prefix)
    return str(prefix / "bin" / "valkey-server")


def _fetch(prefix: Path) -> None:
    log.warning("no valkey-server or redis-server on the PATH; fetching Valkey into %s", prefix)
    shutil.rmtree(prefix, ignore_errors=True)
    # The installer's threads never end, and a supervisor that forks must have none.
    installer = [sys.executable, "-P", "-m", __name__, str(prefix)]
    errors = subprocess.run(installer, capture_output=True, text=True, check=False).stderr
    if not (prefix / "complete").exists():
        raise ServiceError(
            Reason.UNAVAILABLE,
            "could not fetch Valkey from conda-forge; install valkey-server or redis-server, or "
            f"set ANCHORSMITH_REDIS_URL ({' '.join(errors.splitlines()[-1:])})",
        )


async def _install(prefix: Path) -> None:
    import rattler

    downloads = prefix / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [f"valkey-server {VALKEY_MAJOR}.*"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)
    (prefix / "complete").touch()


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1])))
