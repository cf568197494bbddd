"""Passes connections on, between a loopback port and a Unix socket: relay.py FROM TO.

A Unix socket crosses network namespaces, so two relays give one its own loopback S3 endpoint.
With a third word, Redis's eviction policy is hidden, as some managed services hide it.
"""

import asyncio
import sys
from contextlib import suppress

COMMAND = [sys.executable, __file__]


async def pour(reader, writer, hides_policy=False):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            if hides_policy:
                data = data.replace(b"maxmemory_policy", b"hidden__________")
            writer.write(data)
            await writer.drain()
    writer.close()


async def main(source, target, hides_policy=False):
    async def serve(reader, writer):
        if target.isdigit():
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(target))
        else:
            far_reader, far_writer = await asyncio.open_unix_connection(target)
        await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer, hides_policy))

    if source.isdigit():
        server = await asyncio.start_server(serve, "127.0.0.1", int(source))
    else:
        server = await asyncio.start_unix_server(serve, source)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
