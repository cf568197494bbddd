"""Runs the front, configured by ANCHORSMITH_* environment variables."""

import asyncio

from anchorsmith import logs
from anchorsmith.environment import load
from anchorsmith.errors import run_program
from anchorsmith.settings import Settings
from anchorsmith_service.server import serve


def main() -> None:
    run_program(_serve)


def _serve() -> None:
    settings = load(Settings)
    logs.configure("front", settings.log_format)
    asyncio.run(serve(settings))


if __name__ == "__main__":
    main()
