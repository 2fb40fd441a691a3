"""Reaching DLF. Alibaba's own client judges both our requests and the stand-in that answers them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.fronts import Front, Reply
from tests.support.metastore_driver import Failure, new_database, partitions, table
from tools.peers import dlf_client
from tools.peers.dlf import ACCESS_KEY_ID, ACCESS_KEY_SECRET, HANG_UP, OPERATIONS
from tools.peers.dlf_catalog import DlfCatalog
from tools.peers.metastore import HIVE_3

TEMPORARY = {"access.key.id": "STS.id", "access.key.secret": "sts-secret", "security.token": "to+ken/=="}


@pytest.fixture
def catalog(driver, dlf):
    """catalog(options, env) opens the stand-in as a catalog with 'type'='dlf' does, with those options changed."""
    dlf.keys["STS.id"] = ("sts-secret", "to+ken/==")

    def open_dlf(options=None, env=None):
        store = driver(env=env)
        store.OpenDlf(dlf.catalog_options() | {"warehouse": "oss://lake/w"} | (options or {}))
        return store

    return open_dlf


def refused(store, *wanted):
    with pytest.raises(Failure) as failure:
        store.ListDatabases()
    message = str(failure.value)
    assert all(text in message for text in wanted), message
    assert not any(secret in message for secret in (ACCESS_KEY_SECRET, "sts-secret", "to+ken", "hunter2"))


def test_alibabas_client_makes_the_same_requests(catalog, dlf):
    dlf.catalog.page_size = 1
    for store in (catalog(), catalog(TEMPORARY | {"dlf.catalog.id": "a b+c/~é"})):
        databases = new_database(store), new_database(store)
        store.CreateTable(table(databases[0], "other"))
        stored = store.CreateTable(table(databases[0]))
        store.AddPartitions(stored, partitions(stored, [["a/b"], ["表"]]))
        store.AlterPartitions(stored, store.FindPartitions(stored, store.ListPartitions(stored)))
        store.AlterTable("t", stored, True)
        store.DropPartitions(stored, [["a/b"]])
        store.AlterTable("t", stored | {"name": "u"}, False)
        assert store.ListTables(databases[0]) == ["other", "u"]
        store.DropTable(databases[0], "u", False)
        for database in store.ListDatabases():
            store.DropDatabase(database, True, False)
    ours = dlf.requests
    assert {request.action for request in ours} == OPERATIONS.keys()

    # The client's models drop any field that DLF lacks. With our time, nonce and name, all else must be the same.
    def call(request):
        key_id = request.headers.get("x-acs-accesskey-id", ACCESS_KEY_ID)
        headers = {name: request.headers[name] for name in ("x-acs-date", "x-acs-signature-nonce", "user-agent")}
        key = [key_id, *dlf.keys[key_id]]
        return {"action": request.action, "fields": request.fields, "key": key, "headers": headers}

    dlf.requests, dlf.catalog, dlf.nonces = [], DlfCatalog(), set()
    dlf.catalog.page_size = 1
    replies = dlf_client.call(dlf.port, [call(request) for request in ours])
    for mine, theirs in zip(ours, dlf.requests, strict=True):
        assert (mine.method, mine.path, mine.query) == (theirs.method, theirs.path, theirs.query)
        assert mine.body.split(b",") == theirs.body.split(b",")
        assert mine.headers["authorization"] == theirs.headers["authorization"]
    assert {reply.get("Error") for reply in replies} == {None, "NoSuchObject"}  # A rename first looks for its new name.
    assert [reply["Table"] for reply in replies if "Table" in reply][1]["Sd"]["Cols"][0]["Comment"] == "the key"
    assert [reply["PartitionNames"] for reply in replies if "PartitionNames" in reply][:2] == [
        ["day=a%2Fb"],
        ["day=表"],
    ]


def test_the_stand_in_checks_the_signatures_of_alibabas_client(dlf):
    good = [ACCESS_KEY_ID, ACCESS_KEY_SECRET, None]
    cases = [
        (good, {"x-acs-signature-nonce": "1"}, None),
        (good, {"x-acs-signature-nonce": "1"}, "SignatureNonceUsed"),
        (good, {"x-acs-date": "2020-01-01T00:00:00Z"}, "InvalidTimeStamp.Expired"),
        ([ACCESS_KEY_ID, "wrong", None], {}, "SignatureDoesNotMatch"),
        (["wrong", ACCESS_KEY_SECRET, None], {}, "InvalidAccessKeyId.NotFound"),
    ]
    listing = {"action": "ListDatabases", "fields": {"NamePattern": ".*"}}
    replies = dlf_client.call(dlf.port, [listing | {"key": key, "headers": headers} for key, headers, _ in cases])
    assert [reply.get("Error") for reply in replies] == [error for *_, error in cases]


def test_retries(catalog, dlf):
    store = catalog()
    for code in ("Throttling.User", "ServiceUnavailable", "InternalError", "SignatureNonceUsed", HANG_UP):
        dlf.fail(code, times=2)
        new_database(store)
    assert len(store.ListDatabases()) == 5

    dlf.fail("Throttling")  # It did nothing, so the absence is not our doing.
    with pytest.raises(Failure, match="^Key error"):
        store.DropDatabase("absent", True, False)
    dlf.requests.clear()
    dlf.fail("NoPermission")
    refused(store, "Invalid", "NoPermission", "'access.key.id'", "(request ")
    assert len(dlf.requests) == 1

    dlf.stop()
    refused(catalog(), "IOError", "'dlf.endpoint'")
    store.StopAfter(100)
    refused(store, "Cancelled")


def test_a_partition_that_fails_within_a_batch(catalog):
    store = catalog()
    stored = store.CreateTable(table(new_database(store)))
    with pytest.raises(Failure, match="^Key error: partition day=1"):
        store.AlterPartitions(stored, partitions(stored, [["1"]]))


def test_bad_settings(catalog, dlf):
    refused(catalog({"access.key.id": "wrong"}), "Invalid", "check 'access.key.id'")
    refused(catalog(TEMPORARY | {"access.key.secret": "hunter2"}), "Invalid", "check 'access.key.secret'")
    refused(catalog(TEMPORARY | {"security.token": "hunter2"}), "Invalid", "'security.token'")
    refused(catalog({"access.key.id": "", "access.key.secret": ""}), "no access key", "'access.key.id'")
    refused(catalog({"dlf.endpoint": f"127.0.0.1:{dlf.port}"}), "https://127.0.0.1", "http://", "'dlf.endpoint'")
    for options, wanted in [
        ({"access.key.secret": ""}, "set both of"),
        ({"dlf.endpoint": ""}, "set 'dlf.endpoint'"),
        ({"dlf.endpoint": "", "dlf.region-id": "localhost/"}, "'dlf.region-id'"),
        ({"dlf.endpoint": "ftp://localhost"}, "'dlf.endpoint'"),
    ]:
        with pytest.raises(Failure, match=wanted):
            catalog(options)
    with pytest.raises(Failure, match="set 'warehouse'"):
        new_database(catalog({"warehouse": ""}))


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("<html>", "did not answer as DLF does"),
        ('{"Success": true, "Databases": ' + "[" * 100_000 + "]" * 100_000 + "}", "did not answer as DLF does"),
        ('{"Success": true, "Databases": 1, "NextPageToken": "again"}', "repeats a page"),
        ('{"Success": false, "Code": "InvalidInput", "Message": "bad to+ken/==\\n at"}', "InvalidInput: bad ***"),
    ],
    ids=["html", "nested", "endless", "echo"],
)
def test_odd_answers(catalog, body, wanted):
    with Front(lambda _: Reply(200, body.encode())) as server:
        refused(catalog(TEMPORARY | {"dlf.endpoint": f"http://{server.address}"}), wanted)


def test_keys_from_the_environment(catalog):
    names = ("ACCESS_KEY_ID", "ACCESS_KEY_SECRET", "SECURITY_TOKEN")
    env = {f"ALIBABA_CLOUD_{name}": value for name, value in zip(names, TEMPORARY.values(), strict=True)}
    assert catalog({"access.key.id": "", "access.key.secret": ""}, env).ListDatabases() == []


def test_the_instance_role_of_an_emr_node(driver, dlf):
    def metadata(request):
        if not request.path.endswith("/role"):
            return Reply(200, b"role")
        ((key_id, (secret, token)),) = dlf.keys.items()
        expiry = f"{datetime.now(UTC) + timedelta(hours=6):%Y-%m-%dT%H:%M:%SZ}"
        key = {"AccessKeyId": key_id, "AccessKeySecret": secret, "SecurityToken": token, "Expiration": expiry}
        return Reply(200, json.dumps(key).encode())

    with Front(metadata) as service:
        site = dlf.hive_site() | {"dlf.catalog.akMode": "EMR_AUTO"}
        store = driver(site, {"aglet.ecs.metadata-endpoint": service.address})
        for number in range(2):
            dlf.keys = {f"STS.{number}": (f"secret{number}", f"token{number}")}
            assert store.ListDatabases() == []


def test_hive_site_chooses_the_service(driver, dlf, metastores):
    site, mode = dlf.hive_site() | metastores(HIVE_3).hive_site, "dlf.catalog.proxyMode"
    assert driver(site).ListDatabases() == []
    assert "default" in driver(site | {mode: "METASTORE_ONLY"}).ListDatabases()
    store = driver(site | {mode: "DLF_METASTORE_FAILURE"})
    assert store.ListDatabases() == []
    assert "only DLF gets our changes" in store.close()
    for changed in ({mode: "DLF_METASTORE_SUCCESS"}, {"dlf.catalog.akMode": "CUPID"}):
        with pytest.raises(Failure, match=next(iter(changed))):
            driver(site | changed)
    refused(driver(site | {"dlf.catalog.accessKeySecret": "hunter2"}), "'dlf.catalog.accessKeySecret'")
