"""The contract in src/storage/storage_test.cc, on every kind of store."""

import json
import os
import subprocess

import pytest

from tests.support.aglet import TIMEOUT_S
from tests.support.fronts import LOST, s3_error
from tools.environment import ROOT
from tools.peers.s3 import BUCKET


@pytest.fixture(scope="module")
def contract():
    subprocess.run([ROOT / "dev", "build", "storage_test"], check=True, capture_output=True)

    def run(store, environment=None):
        place = {"AGLET_TEST_STORE": json.dumps({"path": store.path, **store.options})}
        command = [ROOT / "build" / "storage_test", "--gtest_filter=Contract.*", "--gtest_fail_if_no_test_selected"]
        environment = os.environ | place | (environment or {})
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_S)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.mark.parametrize("kind", ["s3", "oss"])
def test_buckets(contract, store, s3, kind):
    place = store(kind)
    contract(place)
    prefix = place.path.rsplit("/", 1)[1].encode()
    assert prefix not in s3.request("GET", f"/{BUCKET}?uploads")[2]
    assert b"aglet-temporary" not in s3.request("GET", f"/{BUCKET}?list-type=2&prefix={prefix.decode()}")[2]


def test_hdfs(contract, store):
    contract(store("hdfs"))


def test_hdfs_with_kerberos(contract, store, kdc):
    contract(store("secure_hdfs"), kdc.log_in("alice"))


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_every_write_lands_but_reports_failure(contract, store, kind):
    place = store(kind, proxied=True)
    failed = set()

    def meddle(request, send):
        reply = send()
        identity = (str(request), request.headers.get("x-amz-meta-aglet-write"))
        # A new upload whose id is lost can only be left to the bucket's lifecycle rule.
        if request.method in ("GET", "HEAD") or reply.status == 307 or identity in failed or "uploads" in request.query:
            return reply
        failed.add(identity)
        return LOST if len(failed) % 2 else s3_error(503, "SlowDown")

    place.proxy.meddle = meddle
    contract(place)
    assert len(failed) > 50
