"""What a platform asks of its versions, through the client and the CLI."""

import time
from collections.abc import Iterator

from anchorsmith import Client
from anchorsmith.spec import names
from benchmarks import generate, other_formats
from benchmarks.measure import ANCHORSMITH, command, duration, table, timed
from benchmarks.stack import Running, running

STORED_VERSIONS = 2000


def run() -> None:
    with running() as stack:
        rows = [*_questions(stack, 4000), *_questions(stack, 850_000), *_clearing_out(stack)]
    table("Versions on a service", ("Work", "Size", "Client", "CLI"), rows)


def _questions(stack: Running, boxes: int) -> Iterator[list[object]]:
    """Each is asked once in a project of its own, so that it does not come from the cache."""
    sources = [other_formats.dataset("parquet", count) for count in (boxes // 2, boxes)]

    def new_project() -> str:
        project = names.new_id()
        for version, source in enumerate(sources, 1):
            Client(stack.address, project=project).fit(source, dataset="d", version=str(version))
        return project

    questions = {
        "`compare` of two versions": (
            lambda client: client.compare("1", "2", dataset="d"),
            ["compare", "1", "2"],
        ),
        "`check --result` of a version": (
            lambda client: client.check(sources[1], dataset="d", result="1", min_bpr=0),
            ["check", sources[1], "--result=1", "--min-bpr=0", "--min-class-bpr=0"],
        ),
    }
    for title, (ask, words) in questions.items():
        client = Client(stack.address, project=new_project())
        start = time.perf_counter()
        ask(client)
        seconds = time.perf_counter() - start
        flags = "--dataset=d", f"--server={stack.address}", f"--project={new_project()}"
        whole, _ = command([*ANCHORSMITH, *words, *flags])
        yield [title, f"{boxes:,} boxes", duration(seconds), duration(whole)]


def _clearing_out(stack: Running) -> Iterator[list[object]]:
    project = names.new_id()
    client = Client(stack.address, project=project)
    jobs = [
        client.submit(generate.yolo(570), resize="stretch", dataset="d", version=str(number))
        for number in range(STORED_VERSIONS)
    ]
    for job in jobs:
        client.wait(job)
    size = f"{STORED_VERSIONS:,} versions"
    flags = f"--server={stack.address}", f"--project={project}"
    listing, _ = timed(lambda: client.purge(keep=1))
    whole, _ = command([*ANCHORSMITH, "purge", "--keep=1", *flags])
    yield ["`purge`, listing", size, duration(listing), duration(whole)]
    whole, _ = command([*ANCHORSMITH, "purge", "--keep=1", "--force", *flags])
    yield ["`purge --force`", size, "", duration(whole)]
