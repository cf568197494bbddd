"""A year of nightly batches, with clearing out after each."""

import os

from support.drift import write_version

NIGHTS = 365
DATASETS = int(os.environ.get("NIGHTLY_DATASETS", 5))
KEPT_VERSIONS = 14


def test_redis_stays_level(stack, tmp_path):
    stack.settings["lease_seconds"] = 5
    stack.start()
    client = stack.client
    levels = []
    for night in range(NIGHTS):
        jobs = []
        for number in range(DATASETS):
            # Every version has other content, and so a new entry in the cache.
            source = write_version(tmp_path / f"{number}.csv", (night, number), boxes=30)
            jobs.append(client.submit(source, dataset=f"d{number}", version=str(night)))
        for job in jobs:
            client.wait(job)
        client.purge(keep=KEPT_VERSIONS, force=True)
        keys = stack.redis.keys()
        levels.append((len(keys), sum(stack.redis.memory_usage(key, 0) or 0 for key in keys)))

    (early_keys, early_bytes), (last_keys, last_bytes) = levels[30], levels[-1]
    print(f"night 30: {levels[30]}; night {NIGHTS}: {levels[-1]} (keys, bytes)")
    assert len(list(client.versions())) == KEPT_VERSIONS * DATASETS
    # A few keys of the ledger come and go.
    assert last_keys <= early_keys + 5
    assert last_bytes < 1.1 * early_bytes
