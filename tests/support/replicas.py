"""Real Redis servers that replicate, real Sentinels, and one address in front of them."""

import asyncio
import threading
from contextlib import suppress

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from anchorsmith.stack import redis_server
from support.stack import free_port, until

PASSWORD = "dummy-password"


class Node:
    def __init__(self, stack, config):
        self.stack, self.port = stack, free_port()
        folder = stack.folder / str(self.port)
        folder.mkdir()
        self.file = folder / "conf"
        common = f"port {self.port}\nbind 127.0.0.1\ndir {folder}\nlogfile log\n"
        self.file.write_text(f"{common}requirepass {PASSWORD}\n{config}")
        self.redis = redis.Redis(
            "127.0.0.1", self.port, password=PASSWORD, retry=Retry(NoBackoff(), 1)
        )

    def start(self, *options):
        self.process = self.stack.spawn([redis_server.program(), self.file, *map(str, options)])
        until(lambda: self.info())
        return self

    def info(self):
        with suppress(redis.RedisError):
            return self.redis.info()


class Pair:
    """A primary and its replica."""

    def __init__(self, stack):
        config = f'masterauth {PASSWORD}\nappendonly yes\nsave ""\nrepl-diskless-sync-delay 0\n'
        self.stack, self.primary = stack, Node(stack, config).start()
        self.replica = Node(stack, config).start("--replicaof", "127.0.0.1", self.primary.port)
        self.wait_for_replica()

    def wait_for_replica(self):
        until(lambda: self.primary.info().get("slave0", {}).get("state") == "online")

    def wait_for_swap(self):
        until(lambda: self.replica.info()["role"] == "master")
        self.primary, self.replica = self.replica, self.primary


class Managed(Pair):
    """Behind one address, as a cloud provides it."""

    def __init__(self, stack):
        super().__init__(stack)
        self.address = Switch(self.primary.port)
        stack.settings["redis_url"] = f"redis://:{PASSWORD}@127.0.0.1:{self.address.port}/2"

    def planned_failover(self):
        self.wait_for_replica()
        self.primary.redis.execute_command("FAILOVER")
        self.wait_for_swap()
        self.address.target = self.primary.port

    def lose_primary(self):
        self.wait_for_replica()
        self.stack.send(self.primary.process)
        self._promote()
        self.replica.start("--replicaof", "127.0.0.1", self.primary.port)

    def move_address(self):
        """The old primary runs on as if it were one."""
        self.wait_for_replica()
        self._promote()

    def _promote(self):
        self.replica.redis.replicaof("NO", "ONE")
        self.wait_for_swap()
        self.address.target = self.primary.port

    def silence(self):
        self.address.silence()


class Watched(Pair):
    """With three Sentinels. The first address in the URL has none."""

    def __init__(self, stack):
        super().__init__(stack)
        config = (
            f"sentinel monitor main 127.0.0.1 {self.primary.port} 2\n"
            f"sentinel auth-pass main {PASSWORD}\n"
            "sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000\n"
        )
        self.sentinels = [Node(stack, config).start("--sentinel") for _ in range(3)]
        self.wait_for_sentinels()
        ports = [free_port(), *(each.port for each in self.sentinels)]
        hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
        url = f"redis+sentinel://:{PASSWORD}@{hosts}/main/2?sentinel_password={PASSWORD}"
        stack.settings["redis_url"] = url

    def wait_for_sentinels(self):
        def is_ready(sentinel):
            seen = sentinel.info()["master0"]
            replicas = sentinel.redis.sentinel_slaves("main")
            is_linked = [each["master-link-status"] for each in replicas] == ["ok"]
            return seen["sentinels"] == 3 and is_linked

        self.wait_for_replica()
        until(lambda: all(map(is_ready, self.sentinels)))

    def planned_failover(self):
        """The old primary goes on taking writes for about ten seconds."""
        self.wait_for_sentinels()
        self.sentinels[0].redis.execute_command("SENTINEL", "FAILOVER", "main")
        self.wait_for_swap()

    def lose_primary(self):
        self.wait_for_sentinels()
        self.stack.send(self.primary.process)
        self.wait_for_swap()
        self.replica.start("--replicaof", "127.0.0.1", self.primary.port)


class Switch:
    """Passes new connections to `target`. Open ones stay where they are, or go silent."""

    def __init__(self, target):
        self.target, self.port, self._era, self._tasks = target, free_port(), 0, []
        loop = asyncio.new_event_loop()
        loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", self.port))
        loop.set_exception_handler(lambda *_: None)
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def silence(self):
        self._era += 1

    async def _serve(self, reader, writer):
        era = self._era
        self._tasks.append(asyncio.current_task())

        async def pour(source, sink):
            with suppress(OSError):
                while data := await source.read(1 << 16):
                    if era == self._era:
                        sink.write(data)
            if era == self._era:
                sink.close()

        with suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
            await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer))
        writer.close()
