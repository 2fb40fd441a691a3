"""Real MinIO, as an S3 server."""

import hashlib
import hmac
import http.client
import os
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl, quote

from tools.peers.install import conda_package, maven_jars
from tools.peers.server import Server, free_ports, listens

KEY_ID = "peers"
SECRET = "peers-secret"
BUCKET = "lake"


def s3a_jars() -> Path:
    """What Spark 3.5 needs on its class path for s3a://."""
    sdk = [f"com.amazonaws:aws-java-sdk-{part}:1.12.262" for part in ("core", "s3", "sts", "dynamodb")]
    return maven_jars("s3a-jars", ["org.apache.hadoop:hadoop-aws:3.3.4", *sdk])


def signature(method: str, target: str, headers: Mapping[str, str], scope: str, secret: str) -> str:
    """AWS's Signature Version 4 of a request and these headers, whose names are in lower case."""
    path, _, query = target.partition("?")
    parameters = sorted((quote(k, safe=""), quote(v, safe="")) for k, v in parse_qsl(query, keep_blank_values=True))
    names = sorted(headers)
    request = [method, path, "&".join(f"{k}={v}" for k, v in parameters), *(f"{n}:{headers[n]}" for n in names)]
    request += ["", ";".join(names), headers["x-amz-content-sha256"]]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for text in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{headers['x-amz-date']}\n{scope}\n{digest}"]:
        key = hmac.digest(key, text.encode(), "sha256")
    return key.hex()


class S3(Server):
    """A server at `endpoint` with the empty bucket BUCKET. `client_settings` are Hadoop's properties for it."""

    def __init__(self, folder: Path) -> None:
        (self.port,) = free_ports(1)
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.client_settings = {
            "fs.s3a.endpoint": self.endpoint,
            "fs.s3a.access.key": KEY_ID,
            "fs.s3a.secret.key": SECRET,
            "fs.s3a.path.style.access": "true",
        }
        minio = conda_package("minio", "minio-server=2025.01.20.14.49.07") / "bin" / "minio"
        environment = os.environ | {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET}
        environment |= {"MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off"}
        command = [str(minio), "server", "--address", f"127.0.0.1:{self.port}", "--certs-dir", "certs", "data"]
        super().__init__(
            command, environment, folder, lambda: listens(self.port) and self.request("PUT", f"/{BUCKET}")[0] == 200
        )

    def request(
        self, method: str, target: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        """Signs and sends one request for an encoded /bucket/key?query. Returns its status, headers and body."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        signed = {"x-amz-content-sha256": "UNSIGNED-PAYLOAD", **(headers or {})}
        signed |= {"host": f"127.0.0.1:{self.port}", "x-amz-date": now}
        scope = f"{now[:8]}/us-east-1/s3/aws4_request"
        authorization = (
            f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, SignedHeaders={';'.join(sorted(signed))}, "
            f"Signature={signature(method, target, signed, scope, SECRET)}"
        )
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(method, target, body, signed | {"authorization": authorization})
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()
        finally:
            connection.close()
