"""Reaching a store: credentials, failover, and what the user is told when it fails."""

import json
import ssl
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.fronts import Front, Reply, forward, remote_exception, s3_error
from tools.peers.s3 import BUCKET, KEY_ID, SECRET
from tools.peers.server import free_ports, write_site_file

WRONG = "a-wrong-secret"


@pytest.fixture(autouse=True)
def only_the_tests_own_keys(monkeypatch, tmp_path):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "ALIBABA_CLOUD_ACCESS_KEY_ID"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_EC2_METADATA_DISABLED", "ALIBABA_CLOUD_ECS_METADATA_DISABLED"):
        monkeypatch.setenv(name, "true")
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(name, str(tmp_path / name))


def script(place, **options):
    return f"""CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED) {place.table(**options)};
        INSERT INTO t VALUES (1); SELECT * FROM t;"""


def works(aglet, place, env=None, **options):
    assert aglet.query(script(place, **options), env=env) == [{"id": 1}]


def refused(aglet, place, *wanted, env=None, **options):
    message = aglet.error(script(place, **options), env=env, timeout_s=15)
    assert all(text in message for text in wanted), message
    assert SECRET not in message and WRONG not in message and "delegation=" not in message


def nobody():
    return f"127.0.0.1:{free_ports(1)[0]}"


def test_what_is_wrong_with_s3(aglet, store):
    place = store("s3")
    refused(aglet, place, "cannot reach", "'s3.endpoint'", **{"s3.endpoint": f"http://{nobody()}"})
    refused(aglet, place, "write http://", **{"s3.endpoint": place.options["s3.endpoint"].removeprefix("http://")})
    refused(aglet, place, "SignatureDoesNotMatch", "'s3.secret-key'", **{"s3.secret-key": WRONG})
    refused(aglet, place, "'s3.access-key'", **{"s3.access-key": "unknown"})
    refused(aglet, place, "no access key", "'s3.access-key'", **{"s3.access-key": None, "s3.secret-key": None})
    refused(aglet, place, "the bucket 'absent' does not exist", path="s3://absent/t")
    refused(aglet, place, "Credentials do not belong in a path", path=f"s3a://{KEY_ID}:{SECRET}@{BUCKET}/t")
    for reply in (Reply(503), Reply(404, b"<html>"), s3_error(403, "AccessDenied", f"you sent {SECRET}")):
        with Front(lambda _, reply=reply: reply) as server:
            refused(aglet, place, "'s3.endpoint'", **{"s3.endpoint": f"http://{server.address}"})


def test_a_bucket_without_create_if_absent_is_refused_with_nothing_written(aglet, store, s3, oss):
    oss.versioned = True
    place = store("oss")
    refused(aglet, place, "no create-if-absent", "versioning")
    folder = place.path.rsplit("/", 1)[1]
    assert b"<KeyCount>0<" in s3.request("GET", f"/{BUCKET}?list-type=2&prefix={folder}")[2]


def test_the_buckets_region_is_learnt_from_the_server(aglet, store):
    place = store("s3", proxied=True)
    moved = Reply(301, headers={"x-amz-bucket-region": "eu-west-1"})
    place.proxy.meddle = lambda request, send: send() if "/eu-west-1/" in request.headers["authorization"] else moved
    works(aglet, place)


def test_certificates_are_verified(aglet, store, s3, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Front(lambda request: forward(s3.port, request), tls) as server:
        endpoint = {"s3.endpoint": server.address}
        refused(aglet, store("s3"), "not trusted", "SSL_CERT_FILE", **endpoint)
        works(aglet, store("s3"), {"SSL_CERT_FILE": str(certificate), "https_proxy": nobody()}, **endpoint)


def test_where_s3_keys_come_from(aglet, store, s3, tmp_path):
    none = {"s3.access-key": None, "s3.secret-key": None}
    works(aglet, store("s3"), {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}, **none)
    write_site_file(tmp_path / "conf" / "core-site.xml", s3.client_settings)
    works(aglet, store("s3"), {"HADOOP_CONF_DIR": str(tmp_path / "conf")}, **none)
    role = {"AccessKeyId": KEY_ID, "SecretAccessKey": SECRET, "Token": "", "Expiration": "2099-01-01T00:00:00Z"}
    with Front(lambda _: Reply(200, json.dumps(role).encode())) as service:
        uri = f"http://127.0.0.1:{service.server_port}/role"
        works(aglet, store("s3"), {"AWS_CONTAINER_CREDENTIALS_FULL_URI": uri}, **none)
    profile = f"[lake]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"
    (tmp_path / "AWS_SHARED_CREDENTIALS_FILE").write_text(profile)
    works(aglet, store("s3"), {"AWS_PROFILE": "lake"}, **none)


def test_where_oss_keys_come_from(aglet, store, oss, tmp_path):
    none = {"access.key.id": None, "access.key.secret": None}
    refused(aglet, store("oss"), "no access key", "'access.key.id'", **none)
    refused(aglet, store("oss"), "'access.key.secret'", **{"access.key.secret": WRONG})
    refused(aglet, store("oss"), "needs 'oss.endpoint'", **{"oss.endpoint": None})
    oss.keys["sts"] = ("sts-secret", "sts-token")
    site = {
        "endpoint": oss.endpoint,
        "accessKeyId": "sts",
        "accessKeySecret": "sts-secret",
        "securityToken": "sts-token",
    }
    write_site_file(tmp_path / "conf" / "core-site.xml", {f"fs.oss.{key}": value for key, value in site.items()})
    works(aglet, store("oss"), {"HADOOP_CONF_DIR": str(tmp_path / "conf")}, **none, **{"oss.endpoint": None})


def test_the_instance_roles_key_is_renewed(aglet, store, oss):
    issued = []

    def metadata_service(request):
        if request.path == "/latest/api/token":
            return Reply(200, b"pass")
        if request.headers.get("x-aliyun-ecs-metadata-token") != "pass":
            return Reply(403)
        if request.path == "/latest/meta-data/ram/security-credentials/":
            return Reply(200, b"EmrRole")
        issued.append(key := f"key{len(issued)}")
        # The first of a client's keys has been revoked by the time that it is used.
        oss.keys[key] = ("s", "t" if len(issued) % 2 == 0 else "revoked")
        expiry = f"{datetime.now(UTC) + timedelta(hours=6):%Y-%m-%dT%H:%M:%SZ}"
        reply = {"AccessKeyId": key, "AccessKeySecret": "s", "SecurityToken": "t", "Expiration": expiry}
        return Reply(200, json.dumps(reply).encode())

    with Front(metadata_service) as service:
        options = {"access.key.id": None, "access.key.secret": None, "aglet.ecs.metadata-endpoint": service.address}
        works(aglet, store("oss"), **options)
    assert 2 <= len(issued) <= 8


def test_what_is_wrong_with_hdfs(aglet, store, hdfs):
    place = store("hdfs")
    address = "hadoop.dfs.namenode.http-address"
    refused(aglet, place, "cannot reach", "'dfs.namenode.http-address'", **{address: nobody()})
    refused(aglet, place, "'dfs.namenode.http-address'", **{address: f"localhost:{hdfs.rpc_port}"})
    for reply, wanted in [
        (Reply(404, b"<html>Not Found"), "'dfs.webhdfs.enabled'"),
        (Reply(307, headers={"location": f"http://{nobody()}/?delegation=x"}), "'dfs.datanode.http.address'"),
        (remote_exception(403, "AccessControlException", "Permission denied"), "HADOOP_USER_NAME"),
    ]:
        with Front(lambda _, reply=reply: reply) as server:
            refused(aglet, place, wanted, **{address: server.address})


def test_a_name_service_fails_over(aglet, store, hdfs, tmp_path):
    place, second = store("hdfs", proxied=True), store("hdfs", proxied=True).proxy
    standby = remote_exception(403, "StandbyException", "Operation category READ is not supported in state standby")

    def has_moved():
        return any(".parquet" in request for request in place.proxy.requests)

    place.proxy.meddle = lambda request, send: standby if has_moved() else send()
    second.meddle = lambda request, send: send() if has_moved() else standby
    nodes = {"dead": nobody(), "second": second.address, "first": place.proxy.address}
    site = {f"dfs.namenode.http-address.lake.{name}": address for name, address in nodes.items()}
    site |= {"fs.defaultFS": "hdfs://lake", "dfs.ha.namenodes.lake": ",".join(nodes)}
    write_site_file(tmp_path / "conf" / "hdfs-site.xml", site)
    place.path, place.options = place.path.replace(hdfs.uri, "hdfs://"), {}
    works(aglet, place, {"HADOOP_CONF_DIR": str(tmp_path / "conf"), "HADOOP_USER_NAME": "bob"})
    assert any("RENAME&user.name=bob" in request and ".commit" in request for request in second.requests)


def test_kerberos(aglet, store, kdc, secure_hdfs):
    place, cluster = store("secure_hdfs"), secure_hdfs.environment
    kdc.keytab("brief", ticket_life_s=1)
    expired = cluster | kdc.log_in("brief")
    expiry = time.monotonic() + 2.1
    keytab = {"security.kerberos.login.keytab": kdc.keytab("alice")}
    refused(aglet, place, "kinit", "'security.kerberos.login.keytab'", env=cluster)
    refused(
        aglet,
        place,
        "'security.kerberos.login.principal'",
        env=cluster,
        **keytab,
        **{"security.kerberos.login.principal": "x"},
    )
    refused(aglet, place, "cannot read", env=cluster, **{"security.kerberos.login.keytab": "absent"})
    refused(aglet, place, "Permission denied", env=cluster, path=f"{secure_hdfs.uri}/private/t", **keytab)
    works(aglet, place, cluster, **keytab)
    time.sleep(max(0, expiry - time.monotonic()))
    refused(aglet, place, "expired", "kinit", env=expired)


def test_a_job_outlives_its_tickets_and_tokens(aglet, store, kdc):
    place = store("secure_hdfs", proxied=True)
    first_seen = {}

    def expire_tokens(request, send):
        token = request.query.get("delegation")
        if token and time.monotonic() - first_seen.setdefault(token, time.monotonic()) > 1:
            return remote_exception(403, "InvalidToken", "token is expired")
        return send()

    place.proxy.meddle = expire_tokens
    keytab = {"security.kerberos.login.keytab": kdc.keytab("job", ticket_life_s=3)}
    job = aglet.start(
        sql=f"""SET 'execution.checkpointing.interval' = '200';
        CREATE TABLE g (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10');
        CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED) {place.table(**keytab)}; INSERT INTO t SELECT * FROM g;""",
        env=kdc.environment,
    )
    job.wait_until(lambda: len(first_seen) >= 5)
    assert "Kerberos" not in job.stop().stderr
