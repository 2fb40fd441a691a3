"""Alibaba's own Python client for DLF. It runs as a program of its own, from and to a list in JSON."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib import import_module
from types import SimpleNamespace

from tools.environment import ROOT
from tools.peers.dlf_catalog import Json
from tools.peers.install import python_packages


def call(port: int, calls: Sequence[Json]) -> list[Json]:
    """Makes calls to loopback, and returns each one's reply as the client's model holds it, or else {"Error": code}.

    A call has an "action", its "fields", a "key" of id, secret and token, and may have "headers" that replace the
    client's.
    """
    packages = python_packages("dlf-client", "alibabacloud-datalake20200710")
    done = subprocess.run(
        [sys.executable, "-m", "tools.peers.dlf_client", str(port)],
        env={**os.environ, "PYTHONPATH": f"{ROOT}:{packages}", "NO_PROXY": "127.0.0.1"},
        input=json.dumps(calls),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return list(json.loads(done.stdout))


def _make(port: str, action: str, fields: Json, key: list[str], headers: Json | None = None) -> Json:
    # The key is handed over as it is, so that the client never searches for one.
    names = ("access_key_id", "access_key_secret", "security_token")
    credential = SimpleNamespace(**dict(zip(names, key, strict=True)), type="access_key", provider_name=None)
    config = import_module("alibabacloud_tea_openapi.models").Config(
        endpoint=f"127.0.0.1:{port}", protocol="http", credential=SimpleNamespace(get_credential=lambda: credential)
    )
    client = import_module("alibabacloud_datalake20200710.client").Client(config)
    request = getattr(import_module("alibabacloud_datalake20200710.models"), f"{action}Request")().from_map(fields)
    method = getattr(client, re.sub("(?<=.)([A-Z])", r"_\1", action).lower() + "_with_options")
    try:
        response = method(request, headers or {}, import_module("alibabacloud_tea_util.models").RuntimeOptions())
    except import_module("Tea.exceptions").TeaException as error:
        return {"Error": error.code or str(error)}
    assert response.body, f"the client cannot read the reply to {action}"
    return dict(response.body.to_map())


if __name__ == "__main__":
    json.dump([_make(sys.argv[1], **each) for each in json.load(sys.stdin)], sys.stdout)
