"""Reaching a real Hive Metastore: failover, transports, Kerberos, and what the user is told when it goes wrong."""

import subprocess
import time

import pytest

from tests.support.fronts import Front, Reply
from tests.support.metastore_driver import Failure, new_database, partitions, table
from tests.support.tap import Tap
from tools.peers.kdc import REALM
from tools.peers.metastore import HIVE_2, HIVE_3, HIVE_4, MetastoreServer, java8_home
from tools.peers.server import free_ports, write_site_file

URIS = "hive.metastore.uris"
KEYTAB = "security.kerberos.login.keytab"
PROTECTION = "hadoop.rpc.protection"
PROTECTIONS = {HIVE_2: "integrity", HIVE_3: "authentication", HIVE_4: "privacy"}


def nobody():
    return f"thrift://localhost:{free_ports(1)[0]}"


def refused(store, *wanted, within_s=8):
    start = time.monotonic()
    with pytest.raises(Failure) as failure:
        store.ListDatabases()
    assert time.monotonic() - start < within_s
    assert all(text in str(failure.value) for text in wanted), failure.value


def works(store):
    """Returns a table that it made, with messages of several buffers in both directions."""
    parameters = {"EXTERNAL": "TRUE"} | {f"part.{i}": "conspicuous" * 350 for i in range(40)}
    stored = store.CreateTable(table(new_database(store), parameters=parameters))
    assert stored["parameters"].items() >= parameters.items()
    store.AlterTable("t", stored, True)
    store.AddPartitions(stored, partitions(stored, [["1"]]))
    assert store.ListPartitions(stored) == [["1"]]
    return stored


def test_failover_and_reconnecting(driver, metastores):
    port = metastores().port
    with Tap(port) as second:
        with Tap(port) as first:
            uris = f"{nobody()}, {first.uri},{second.uri},"
            store = driver({URIS: uris, "hive.metastore.client.socket.timeout": "2"})
            assert "default" in store.ListDatabases()
            first.hang_up()
            with pytest.raises(Failure, match="^Key error"):  # A connection known to be dead is no lost answer.
                store.DropTable("default", "absent", False)
            assert not second.sent
        assert "default" in store.ListDatabases()
        assert b"get_all_databases" in second.sent

    with Tap(port) as first, Tap(port) as second:
        store = driver({URIS: f"{first.uri},{second.uri}", "hive.metastore.client.socket.timeout": "1500ms"})
        store.ListDatabases()
        first.silent = True
        assert "default" in store.ListDatabases()


def test_a_restart_of_the_server(driver, tmp_path):
    with MetastoreServer(tmp_path) as server:
        store = driver(server.hive_site)
        database = new_database(store)
    refused(store, "IOError", URIS, within_s=15)
    with MetastoreServer(tmp_path, port=server.port):
        assert database in store.ListDatabases()


def test_a_stop_ends_a_waiting_call(driver, metastores):
    with Tap(metastores().port) as tap:
        store = driver({URIS: tap.uri})
        store.ListDatabases()
        tap.silent = True
        store.StopAfter(100)
        refused(store, "Cancelled")


def test_no_metastore_there(driver):
    first, second = nobody(), nobody()
    refused(driver({URIS: f"{first},{second}"}), "IOError", first, second, "refused", URIS)
    with Front(lambda _: Reply(200, b"")) as web:
        site = {URIS: f"thrift://{web.address}", "hive.metastore.client.socket.timeout": "300ms"}
        refused(driver(site), "names a metastore", "hive.metastore.sasl.enabled=false")


@pytest.mark.parametrize(
    ("site", "wanted"),
    [
        ({}, f"set {URIS}"),
        ({URIS: "jdbc:hive2://user:hunter2@localhost:10000"}, "like thrift://host:9083"),
        ({URIS: "thrift://user:hunter2@localhost"}, "like thrift://host:9083"),
        ({URIS: "thrift://localhost:99999"}, "like thrift://host:9083"),
        ({URIS: "localhost:1", "metastore.sasl.enabled": "TRUE"}, "must also set hive.metastore.kerberos.principal"),
        ({URIS: "localhost:1", "hive.metastore.client.socket.timeout": "soon"}, "client.socket.timeout"),
        ({URIS: "localhost:1", "hive.metastore.service.discovery.mode": "zookeeper"}, "zookeeper .* not supported"),
        ({URIS: "localhost:1", "metastore.catalog.default": "spark"}, "catalog.default=spark .* not supported"),
        ({URIS: "localhost:1", "metastore.use.SSL": "true", "metastore.truststore.path": "/"}, "truststore.path"),
    ],
)
def test_bad_settings(driver, site, wanted):
    with pytest.raises(Failure, match=wanted) as failure:
        driver(site)
    assert "hunter2" not in str(failure.value)


def test_finding_the_configuration(driver, metastores, tmp_path):
    server = metastores()
    write_site_file(tmp_path / "conf" / "hive-site.xml", {"metastore.thrift.uris": server.uri})
    for env in ({"HIVE_CONF_DIR": str(server.conf_dir)}, {"HIVE_HOME": str(tmp_path)}):
        store = driver(env=env)
        store.Open("", {})
        assert "default" in store.ListDatabases()
    with pytest.raises(Failure, match="no hive-site.xml in"):
        store.Open(tmp_path, {})
    with pytest.raises(Failure, match="cannot start with @"):
        store.DropDatabase("@hive#default", True, True)
    assert "default" in driver({URIS: server.uri, "hive.metastore.execute.setugi": "false"}).ListDatabases()


def test_tls_with_frames_and_the_compact_protocol(driver, tmp_path):
    def keytool(command, store, *arguments):
        common = ["-alias", "a", "-keystore", tmp_path / store, "-storepass", "hunter2", "-noprompt"]
        subprocess.run([java8_home() / "bin/keytool", command, *common, *arguments], check=True, capture_output=True)

    keytool("-genkeypair", "server.jks", "-keyalg", "RSA", "-dname", "CN=localhost", "-keypass", "hunter2")
    keytool("-exportcert", "server.jks", "-rfc", "-file", tmp_path / "trust.pem")
    keytool("-importcert", "trust.jks", "-file", tmp_path / "trust.pem")
    export = "openssl pkcs12 -export -nokeys -jdktrust anyExtendedKeyUsage -in trust.pem -out trust.pkcs12 -passout"
    subprocess.run([*export.split(), "pass:hunter2"], cwd=tmp_path, check=True)
    framed, compact = (f"hive.metastore.thrift.{name}.enabled" for name in ("framed.transport", "compact.protocol"))
    tls, truststore = "hive.metastore.use.SSL", "hive.metastore.truststore.path"
    settings = {
        **dict.fromkeys((framed, compact, tls), "true"),
        "hive.metastore.keystore.path": tmp_path / "server.jks",
        "hive.metastore.keystore.password": "hunter2",
        "hive.metastore.truststore.password": "hunter2",
    }
    with MetastoreServer(tmp_path, HIVE_3, settings=settings) as server:
        site = server.hive_site | {truststore: tmp_path / "trust.jks"}
        works(driver(site))
        for name in ("trust.pem", "trust.pkcs12", "server.jks"):
            assert "default" in driver(site | {truststore: tmp_path / name}).ListDatabases()
        assert driver(server.hive_site, env={"SSL_CERT_FILE": str(tmp_path / "trust.pem")}).ListDatabases()

        refused(driver(server.hive_site), "not trusted", truststore)
        refused(driver(site | {URIS: f"thrift://127.0.0.1:{server.port}"}), "not trusted for this name")
        with pytest.raises(Failure, match="truststore.password"):
            driver(site | {truststore: tmp_path / "trust.pkcs12", "hive.metastore.truststore.password": "wrong"})
        for setting in (framed, compact, tls):
            refused(driver(site | {setting: "false"}), f"{setting}=false", within_s=15)


@pytest.fixture
def secure(metastores, kdc):
    """secure(version) gives a metastore that demands Kerberos, each version with another protection."""

    def start(version):
        return metastores.start(version, kdc, None if version == HIVE_3 else {PROTECTION: PROTECTIONS[version]})

    for version in PROTECTIONS:
        start(version)
    return lambda version: start(version).result()


@pytest.mark.parametrize("version", PROTECTIONS)
def test_kerberos(driver, secure, kdc, version):
    server = secure(version)
    with Tap(server.port) as tap:
        site = server.hive_site | {URIS: tap.uri, PROTECTION: "authentication"}
        assert works(driver(site, env=kdc.log_in("alice")))["owner"] == "alice"
        assert (b"conspicuous" in tap.sent) == (PROTECTIONS[version] != "privacy")
    store = driver(server.hive_site, {KEYTAB: kdc.keytab("etl/localhost")}, kdc.environment)
    assert store.CreateTable(table(new_database(store)))["owner"] == "etl"


@pytest.mark.parametrize("version", PROTECTIONS)
def test_only_one_side_expects_kerberos(driver, metastores, secure, kdc, version):
    server, ticket = secure(version), kdc.log_in("alice")
    reason = "closed the connection" if version == HIVE_4 else "demands Kerberos"
    refused(driver({URIS: server.uri}), reason, "hive.metastore.sasl.enabled")
    site = server.hive_site | {URIS: metastores(version).uri}
    refused(driver(site, env=ticket), "hive.metastore.sasl.enabled=true")


def test_refused_logins(driver, secure, kdc):
    site, ticket = secure(HIVE_3).hive_site, kdc.log_in("alice")
    principal = "hive.metastore.kerberos.principal"
    kdc.keytab("other/localhost")
    refused(driver(site, env=kdc.environment), "Invalid", "kinit", KEYTAB)
    refused(driver(site, {KEYTAB: "absent"}, kdc.environment), "cannot read absent", KEYTAB)
    refused(driver(site | {principal: f"unknown/_HOST@{REALM}"}, env=ticket), "unknown/localhost", principal)
    refused(driver(site | {principal: f"other/_HOST@{REALM}"}, env=ticket), "refused the Kerberos login", principal)
    refused(driver(site | {PROTECTION: "privacy, integrity"}, env=ticket), PROTECTION)


def test_outliving_tickets(driver, secure, kdc):
    server = secure(HIVE_4)
    keytab = kdc.keytab("hourly", ticket_life_s=3)
    with Tap(server.port) as tap:
        site = server.hive_site | {URIS: tap.uri}
        with_keytab, with_cache = (
            driver(site, {KEYTAB: keytab}, kdc.environment),
            driver(site, env=kdc.log_in("hourly")),
        )
        kdc.log_in("hourly")
        for pause_s in (4.1, 0):  # A connection stays good after its ticket has expired.
            assert with_cache.ListDatabases() == with_keytab.ListDatabases()
            time.sleep(pause_s)
        tap.hang_up()
        assert with_keytab.ListDatabases()
        refused(with_cache, "expired", "kinit")
        kdc.log_in("hourly")
        assert with_cache.ListDatabases()
