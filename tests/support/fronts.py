"""HTTP servers on loopback that stand before the real stores: to watch them, to break them, or to pass for OSS."""

import http.client
import json
import re
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tools.peers.s3 import signature

LOST = object()  # In place of a reply: the connection is closed without one.


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return {key: values[0] for key, values in parse_qs(urlsplit(self.target).query, True).items()}

    def __str__(self):
        return f"{self.method} {unquote(self.target)}"


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        size = int(self.headers.get("content-length", 0))
        request = Request(
            self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, self.rfile.read(size)
        )
        reply = self.server.answer(request) if len(request.body) == size else LOST
        if reply is LOST:
            # After a first byte, libcurl does not send the request again on its own.
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n" + (b"" if self.command == "HEAD" else b"\r\n"))
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in reply.headers.items()}
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = len(reply.body)
        self.send_response_only(reply.status)
        for name in headers.keys() - {"transfer-encoding", "connection"}:
            self.send_header(name, headers[name])
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else reply.body)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = serve

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


class Front(ThreadingHTTPServer):
    """Replies to each request with `answer(request)`, over TLS if it has a context."""

    request_queue_size = 128

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.address = f"localhost:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def forward(port, request):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(request.method, request.target, request.body, request.headers)
        response = connection.getresponse()
        return Reply(response.status, response.read(), {k.lower(): v for k, v in response.getheaders()})


class Proxy(Front):
    """Passes requests on to a port, and on to its DataNode if that is a NameNode's. `requests` has them all.

    `meddle(request, send)` gives the reply in place of `send()`.
    """

    def __init__(self, port):
        super().__init__(self._answer)
        self.requests = []
        self.meddle = lambda request, send: send()
        self._port = port
        self._data_node_port = None

    def _answer(self, request):
        self.requests.append(str(request))
        return self.meddle(request, lambda: self._send(request))

    def _send(self, request):
        reply = forward(self._data_node_port if "namenoderpcaddress" in request.query else self._port, request)
        if reply.status == 307:
            target = urlsplit(reply.headers["location"])
            self._data_node_port = target.port
            reply.headers["location"] = target._replace(netloc=self.address).geturl()
        return reply


def remote_exception(status, name, message=""):
    return Reply(status, json.dumps({"RemoteException": {"exception": name, "message": message}}).encode())


def s3_error(status, code, message=""):
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())


class Oss(Front):
    """Alibaba's OSS as its documentation sets it apart from S3, with the objects in a real S3 server.

    `keys` maps each key id to its secret and token. Once `versioned`, it ignores the header that forbids overwriting.
    """

    KEY_ID = "oss-key"
    SECRET = "oss-secret"

    def __init__(self, s3):
        super().__init__(self._answer)
        self.endpoint = f"http://oss-cn-test.localhost:{self.server_port}"
        self.options = {"oss.endpoint": self.endpoint, "access.key.id": self.KEY_ID, "access.key.secret": self.SECRET}
        self.keys = {self.KEY_ID: (self.SECRET, None)}
        self.versioned = False
        self._s3 = s3
        self._forbidding_uploads = set()

    def _check_signature(self, request):
        pattern = r"Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)"
        key_id, scope, names, given = re.search(pattern, request.headers["authorization"]).groups()
        if key_id not in self.keys:
            return s3_error(403, "InvalidAccessKeyId", f"{key_id} is unknown")
        secret, token = self.keys[key_id]
        signed = {name: request.headers.get(name, "") for name in names.split(";")}
        if given != signature(request.method, request.target, signed, scope, secret):
            return s3_error(403, "SignatureDoesNotMatch")
        return None if signed.get("x-amz-security-token") == token else s3_error(403, "InvalidSecurityToken")

    def _answer(self, request):
        headers, query = request.headers, request.query
        bucket, _, endpoint = headers["host"].partition(".")
        if not endpoint.startswith("oss-cn-test."):
            return s3_error(403, "SecondLevelDomainForbidden")
        if refusal := self._check_signature(request):
            return refusal
        if headers.keys() & {"if-none-match", "if-match", "x-amz-trailer", "content-encoding"}:
            return s3_error(501, "NotImplemented")
        if "delete" in query and "content-md5" not in headers:
            return s3_error(400, "MissingArgument")

        passed = {
            k: v
            for k, v in headers.items()
            if k in ("range", "content-md5", "x-amz-copy-source") or k.startswith("x-amz-meta-")
        }
        forbids = headers.get("x-oss-forbid-overwrite") == "true" and not self.versioned
        if forbids and "uploads" in query:
            self._forbidding_uploads.add(request.path)
        elif forbids and ("uploadId" not in query or request.path in self._forbidding_uploads):
            passed["if-none-match"] = "*"
        target = request.target.replace("max-keys=1000", "max-keys=7")  # So that small tests turn pages.
        status, reply_headers, body = self._s3.request(request.method, f"/{bucket}{target}", request.body, passed)
        if status == 416:
            status, reply_headers, body = self._s3.request(request.method, f"/{bucket}{target}")
        return s3_error(409, "FileAlreadyExists") if status == 412 else Reply(status, body, dict(reply_headers))
