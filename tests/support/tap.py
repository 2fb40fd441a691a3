"""A relay before any TCP server, to watch or break its connections."""

import select
import socket
import threading
from contextlib import suppress


class Tap:
    """Relays TCP to `target_port`, and keeps what clients `sent`.

    It hangs up instead of passing on the answer to the next request that holds the bytes `lose_answer_to`. While it is
    `silent`, requests go nowhere, and while it is `refusing`, it hangs up on new connections.
    """

    def __init__(self, target_port, host="localhost", port=0):
        self.sent = b""
        self.lose_answer_to = None
        self.silent = self.refusing = False
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server((host, port))
        self._clients = []
        self.uri = f"thrift://{host}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def hang_up(self):
        while self._clients:
            with suppress(OSError):
                self._clients.pop().shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.hang_up()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._clients.append(client := self._listener.accept()[0])
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            losing = False
            while not self.refusing and (data := (source := select.select([client, server], [], [])[0][0]).recv(65536)):
                if source is server:
                    if losing:
                        return
                    client.sendall(data)
                elif not self.silent:
                    self.sent += data
                    if self.lose_answer_to and self.lose_answer_to in data:
                        losing, self.lose_answer_to = True, None
                    server.sendall(data)
