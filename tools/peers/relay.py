"""Makes a server on loopback seem far away."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

CHUNK_BYTES = 1 << 20


async def _carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay_s: float) -> None:
    loop = asyncio.get_running_loop()
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(64)

    async def deliver() -> None:
        while True:
            due, chunk = await under_way.get()
            await asyncio.sleep(due - loop.time())
            if not chunk:
                return writer.close()
            writer.write(chunk)

    delivering = asyncio.create_task(deliver())
    with suppress(ConnectionError):
        while chunk := await reader.read(CHUNK_BYTES):
            await under_way.put((loop.time() + delay_s, chunk))
    await under_way.put((loop.time(), b""))
    await delivering


@contextmanager
def relay(port: int, delay_s: float) -> Iterator[int]:
    """Gives a port that leads to `port`, and holds back whatever a client sends for so long."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port, limit=CHUNK_BYTES)
        await asyncio.gather(_carry(reader, to_server, delay_s), _carry(from_server, writer, 0))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, limit=CHUNK_BYTES))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
