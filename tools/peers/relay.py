"""Makes a server on loopback seem far away."""

import asyncio
import socket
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
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(_carry(reader, to_server, delay_s), _carry(from_server, writer, 0))

    async def run() -> None:
        server = await asyncio.start_server(serve, sock=listener, limit=CHUNK_BYTES)
        await asyncio.to_thread(done.wait)
        server.close()

    listener, done = socket.create_server(("127.0.0.1", 0)), threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[run()])
    thread.start()
    try:
        yield listener.getsockname()[1]
    finally:
        done.set()
        thread.join()
