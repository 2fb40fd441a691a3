"""A stand-in for Alibaba's DLF 1.0, which only runs in their cloud. It checks signatures, and fails when told to.

Alibaba's own client is held to work against it. The HTTP status of each error code is a guess.
"""

import hashlib
import hmac
import json
import re
import socket
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

from tools.peers.dlf_catalog import DlfCatalog, DlfError, Json

ACCESS_KEY_ID = "aglet-dlf"
ACCESS_KEY_SECRET = "dlf-secret/+Key"
HANG_UP = "HangUp"  # A fault that closes the connection without an answer.

_DATABASES = "/api/metastore/catalogs/databases"
_TABLES = f"{_DATABASES}/tables"
OPERATIONS = {
    "CreateDatabase": ("POST", _DATABASES),
    "GetDatabase": ("GET", _DATABASES),
    "DeleteDatabase": ("DELETE", _DATABASES),
    "ListDatabases": ("GET", f"{_DATABASES}/list"),
    "CreateTable": ("POST", _TABLES),
    "GetTable": ("GET", _TABLES),
    "UpdateTable": ("PUT", _TABLES),
    "DeleteTable": ("DELETE", _TABLES),
    "RenameTable": ("PUT", f"{_TABLES}/rename"),
    "ListTableNames": ("GET", f"{_TABLES}/names"),
    "BatchCreatePartitions": ("POST", f"{_TABLES}/partitions/batchcreate"),
    "BatchUpdatePartitions": ("PUT", f"{_TABLES}/partitions/batchupdate"),
    "BatchGetPartitions": ("POST", f"{_TABLES}/partitions/batchget"),
    "BatchDeletePartitions": ("POST", f"{_TABLES}/partitions/batchdelete"),
    "ListPartitionNames": ("POST", f"{_TABLES}/partitions/names"),
}
_STATUSES = {
    "NoSuchObject": 404,
    "InvalidAccessKeyId.NotFound": 404,
    "InvalidApi.NotFound": 404,
    "AlreadyExists": 409,
    "NoPermission": 403,
    "InternalError": 500,
    "ServiceUnavailable": 503,
}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]  # Named in lower case.
    body: bytes

    @property
    def action(self) -> str:
        return self.headers.get("x-acs-action", "")

    @property
    def fields(self) -> Json:
        return dict(json.loads(self.body) if self.body else self.query)


@dataclass
class _Fault:
    code: str
    action: str | None
    times: int
    landed: bool


class Dlf:
    """Serves `catalog` at `endpoint` from threads of this process, and appends what it is sent to `requests`."""

    def __init__(self) -> None:
        self.catalog = DlfCatalog()
        self.requests: list[Request] = []
        # By access key id: its secret, and the STS token that must come with it.
        self.keys: dict[str, tuple[str, str | None]] = {ACCESS_KEY_ID: (ACCESS_KEY_SECRET, None)}
        self.port = 0
        self._faults: list[_Fault] = []
        self.nonces: set[str] = set()
        self._lock = threading.Lock()
        self._connections: list[socket.socket] = []
        self._server: ThreadingHTTPServer | None = None

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def catalog_options(self) -> dict[str, str]:
        """What a catalog with 'type'='dlf' needs to reach it."""
        return {"dlf.endpoint": self.endpoint, "access.key.id": ACCESS_KEY_ID, "access.key.secret": ACCESS_KEY_SECRET}

    def hive_site(self) -> dict[str, str]:
        """The properties of a hive-site.xml that selects it."""
        return {
            "hive.imetastoreclient.factory.class": "com.aliyun.datalake.metastore.hive2.DlfMetaStoreClientFactory",
            "dlf.catalog.endpoint": self.endpoint,
            "dlf.catalog.accessKeyId": ACCESS_KEY_ID,
            "dlf.catalog.accessKeySecret": ACCESS_KEY_SECRET,
        }

    def fail(self, code: str, action: str | None = None, times: int = 1, landed: bool = False) -> None:
        """Answers the next requests for `action`, or any, with an error `code` or HANG_UP; if `landed`, once done."""
        with self._lock:
            self._faults.append(_Fault(code, action, times, landed))

    def start(self) -> None:
        """After `stop`, it comes back on the same port with the same contents."""
        dlf = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def setup(self) -> None:
                super().setup()
                dlf._connections.append(self.connection)

            def do_GET(self) -> None:
                dlf._serve(self)

            do_POST = do_PUT = do_DELETE = do_GET

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        while self._connections:
            with suppress(OSError):
                self._connections.pop().shutdown(socket.SHUT_RDWR)

    def _serve(self, http: BaseHTTPRequestHandler) -> None:
        url = urlsplit(http.path)
        headers = {name.lower(): value for name, value in http.headers.items()}
        body = http.rfile.read(int(headers.get("content-length", 0)))
        request = Request(http.command, url.path, dict(parse_qsl(url.query, keep_blank_values=True)), headers, body)
        with self._lock:
            self.requests.append(request)
            try:
                status, reply = 200, {"Success": True, "Code": "OK", **self._answer(request)}
            except DlfError as error:
                status, reply = _STATUSES.get(error.code, 400), {"Code": error.code, "Message": str(error)}
            encoded = json.dumps({**reply, "RequestId": str(uuid.uuid4())}).encode()
        if reply["Code"] == HANG_UP:
            http.close_connection = True
            return
        http.send_response(status)
        http.send_header("Content-Type", "application/json;charset=utf-8")
        http.send_header("Content-Length", str(len(encoded)))
        http.end_headers()
        http.wfile.write(encoded)

    def _answer(self, request: Request) -> Json:
        self._authenticate(request)
        route = (request.method, request.path)
        if OPERATIONS.get(request.action) != route or request.headers.get("x-acs-version") != "2020-07-10":
            raise DlfError("InvalidApi.NotFound", "Specified api is not found, please check your url and method.")
        operation = getattr(self.catalog, re.sub("(?<=.)([A-Z])", r"_\1", request.action).lower())
        fault = next((each for each in self._faults if each.times and each.action in (None, request.action)), None)
        if not fault:
            return dict(operation(request.fields))
        fault.times -= 1
        if fault.landed:
            operation(request.fields)
        raise DlfError(fault.code, "injected")

    def _authenticate(self, request: Request) -> None:
        headers = request.headers
        pattern = "ACS3-HMAC-SHA256 Credential=(.+),SignedHeaders=(.+),Signature=(.+)"
        if not (authorization := re.fullmatch(pattern, headers.get("authorization", ""))):
            raise DlfError("IncompleteSignature", "The request signature does not conform to Aliyun standards.")
        key_id, names, signature = authorization.groups()
        if key_id not in self.keys:
            raise DlfError("InvalidAccessKeyId.NotFound", "Specified access key is not found.")
        secret, token = self.keys[key_id]
        if (sent := headers.get("x-acs-security-token")) != token:
            raise DlfError("InvalidSecurityToken.Expired" if sent else "MissingSecurityToken", f"Bad token {sent}")
        must_sign = {name for name in headers if name in ("host", "content-type") or name.startswith("x-acs-")}
        if must_sign - set(names.split(";")):
            raise DlfError("IncompleteSignature", "A header that must be signed is not.")
        canonical = _canonical_request(request, {name: headers.get(name, "") for name in names.split(";")})
        text = f"ACS3-HMAC-SHA256\n{hashlib.sha256(canonical.encode()).hexdigest()}"
        if signature != hmac.new(secret.encode(), text.encode(), "sha256").hexdigest():
            # As the real gateway does, this repeats the request, token and all.
            raise DlfError(
                "SignatureDoesNotMatch", f"Specified signature does not match. server Request is {canonical}"
            )
        if abs(datetime.strptime(headers["x-acs-date"], "%Y-%m-%dT%H:%M:%S%z") - datetime.now(UTC)) > timedelta(0, 900):
            raise DlfError("InvalidTimeStamp.Expired", "Specified time stamp or date value is expired.")
        if headers["x-acs-signature-nonce"] in self.nonces:
            raise DlfError("SignatureNonceUsed", "Specified signature nonce was used already.")
        self.nonces.add(headers["x-acs-signature-nonce"])


def _canonical_request(request: Request, signed: Mapping[str, str]) -> str:
    query = "&".join(f"{name}={quote(value, safe='~')}" for name, value in sorted(request.query.items()))
    headers = "".join(f"{name}:{value.strip()}\n" for name, value in sorted(signed.items()))
    body_hash = hashlib.sha256(request.body).hexdigest()
    return "\n".join([request.method, request.path, query, headers, ";".join(sorted(signed)), body_hash])
