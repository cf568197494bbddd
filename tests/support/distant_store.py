"""A read-only S3 stand-in that is quick enough to time a client against, and can be made awkward.

moto checks that we speak S3. This one answers late, limits its rate, and gives ETags of any kind.
As a program it serves a folder as the bucket `sets`, prints its URL, and counts what it is asked.
"""

import asyncio
import hashlib
import json
import sys
import threading
import time
from bisect import bisect_left
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

PAGE, LAST = 1000, "\U0010ffff"


def environment(url):
    return {
        **dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT"), url),
        "AWS_ACCESS_KEY_ID": "dummy-access-key",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret-key",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class DistantStore:
    def __init__(self, delay_seconds=0.0, per_second=0):
        self.delay_seconds, self.per_second = delay_seconds, per_second
        self.objects, self.counts, self.headers = {}, Counter(), {}
        self.tag = lambda key, data: hashlib.md5(data).hexdigest()
        self.before_get = lambda key: None
        self._keys, self._allowance, self._asked_at = [], 0.0, 0.0

    def put(self, key, data):
        self.objects[key], self._keys = (data, self.tag(key, data)), []

    def remove(self, key):
        del self.objects[key]
        self._keys = []

    def put_folder(self, folder, prefix=""):
        for path in filter(Path.is_file, folder.rglob("*")):
            self.put(prefix + path.relative_to(folder).as_posix(), path.read_bytes())
        return f"s3://sets/{prefix}"

    async def listen(self):
        server = await asyncio.start_server(self._converse, "127.0.0.1", 0, backlog=4096)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        return server

    async def _converse(self, reader, writer):
        later = asyncio.get_running_loop().call_later
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                line, *rest = request.decode().rstrip().split("\r\n")
                method, target, _ = line.split()
                self.headers = dict(each.lower().split(": ", 1) for each in rest)
                status, fields, body = self._answer(urlsplit(target))
                top = f"HTTP/1.1 {status} -\r\n{fields}Content-Length: {len(body)}\r\n\r\n"
                later(self.delay_seconds, writer.write, top.encode() + body * (method != "HEAD"))
        writer.close()

    def _answer(self, target):
        if target.path == "/counts":
            counts, self.counts = self.counts, Counter()
            return 200, "", json.dumps(counts).encode()
        if self.per_second and not self._has_room():
            self.counts["refused"] += 1
            return 503, "", b"<Error><Code>SlowDown</Code></Error>"
        if not (key := unquote(target.path).removeprefix("/sets").removeprefix("/")):
            self.counts["listings"] += 1
            return 200, "", self._page(dict(parse_qsl(target.query))).encode()
        self.counts["fetches"] += 1
        self.before_get(key)
        if key not in self.objects:
            return 404, "", b"<Error><Code>NoSuchKey</Code></Error>"
        data, tag = self.objects[key]
        fields = f'ETag: "{tag}"\r\nLast-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n'
        if "range" not in self.headers:
            return 200, fields, data
        first, last = map(int, self.headers["range"].removeprefix("bytes=").split("-"))
        if not (part := data[first : last + 1]):
            return 416, "", b"<Error><Code>InvalidRange</Code></Error>"
        span = f"{first}-{first + len(part) - 1}/{len(data)}"
        return 206, f"{fields}Content-Range: bytes {span}\r\n", part

    def _has_room(self):
        """A token bucket that holds a fifth of a second."""
        earned = (time.monotonic() - self._asked_at) * self.per_second
        self._asked_at = time.monotonic()
        self._allowance = min(self._allowance + earned, self.per_second / 5)
        has_room = self._allowance >= 1
        self._allowance -= has_room
        return has_room

    def _page(self, query):
        keys = self._keys = self._keys or sorted(self.objects)
        prefix, rows = query.get("prefix", ""), []
        start = query.get("continuation-token") or max(prefix, query.get("start-after", "") + "\1")
        at, end = bisect_left(keys, start), bisect_left(keys, prefix + LAST)
        while at < end and len(rows) < PAGE:
            name, slash, _ = keys[at].removeprefix(prefix).partition("/")
            if slash and "delimiter" in query:
                folder = f"{prefix}{name}/"
                rows.append(f"<CommonPrefixes><Prefix>{escape(folder)}</Prefix></CommonPrefixes>")
                at = bisect_left(keys, folder + LAST)
            else:
                data, tag = self.objects[keys[at]]
                rows.append(
                    f'<Contents><Key>{escape(keys[at])}</Key><Size>{len(data)}</Size><ETag>"{tag}"'
                    "</ETag><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
                )
                at += 1
        if at < end:
            rows.append(f"<NextContinuationToken>{escape(keys[at])}</NextContinuationToken>")
        rows.append(f"<IsTruncated>{'true' if at < end else 'false'}</IsTruncated>")
        return f"<ListBucketResult>{''.join(rows)}</ListBucketResult>"


@contextmanager
def serving(store):
    started, stopping = threading.Event(), threading.Event()

    async def serve():
        server = await store.listen()
        started.set()
        await asyncio.to_thread(stopping.wait)
        server.close()

    thread = threading.Thread(target=asyncio.run, args=(serve(),))
    thread.start()
    started.wait()
    try:
        yield store
    finally:
        stopping.set()
        thread.join()


if __name__ == "__main__":
    served = DistantStore(float(sys.argv[2]), int(sys.argv[3]))
    served.put_folder(Path(sys.argv[1]))
    with serving(served):
        print(served.url, flush=True)
        sys.stdin.read()
