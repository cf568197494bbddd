"""Passes connections on, between a loopback port and a Unix socket: relay.py FROM TO.

A Unix socket crosses network namespaces, so two relays give one its own loopback S3 endpoint.
"""

import asyncio
import sys
from contextlib import suppress

COMMAND = [sys.executable, __file__]


async def pour(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()


async def main(source, target):
    async def serve(reader, writer):
        if target.isdigit():
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(target))
        else:
            far_reader, far_writer = await asyncio.open_unix_connection(target)
        await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer))

    if source.isdigit():
        server = await asyncio.start_server(serve, "127.0.0.1", int(source))
    else:
        server = await asyncio.start_unix_server(serve, source)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
