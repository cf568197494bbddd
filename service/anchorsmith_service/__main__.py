"""Runs the front, configured by ANCHORSMITH_* environment variables."""

import asyncio

from anchorsmith import logs
from anchorsmith.errors import run_program
from anchorsmith.settings import Settings, load
from anchorsmith_service.server import serve


def main() -> None:
    logs.configure("front")
    run_program(lambda: asyncio.run(serve(load(Settings))))


if __name__ == "__main__":
    main()
