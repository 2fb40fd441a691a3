"""TLS with a private authority, client certificates, and caching_sha2_password."""

import subprocess

import pytest

from tests.support.cdc import create_names, mirror, mirrored, rows_of

MODE = "jdbc.properties.sslMode"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """The authorities `ca` and `other`, and what `ca` has signed: `server`, for localhost, and `client`."""
    folder = tmp_path_factory.mktemp("pem")
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
    for name, how in {
        "ca": "-nodes",
        "other": "-nodes",
        "server": f"-nodes {signed} -addext subjectAltName=DNS:localhost",
        "client": f"-passout pass:sesame {signed}",
    }.items():
        command = f"openssl req -x509 -newkey rsa:2048 -subj /CN={name} -keyout {name}.key -out {name}.pem {how}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("version", ["9", "mariadb"])
def test_certificates_are_checked_as_the_mode_says(aglet, private_mysql, pem, version):
    flags = (f"--ssl-ca={pem}/ca.pem", f"--ssl-cert={pem}/server.pem", f"--ssl-key={pem}/server.key")
    database = private_mysql(*flags, version=version)
    create_names(database, 3)
    database.sql("""
        CREATE USER reader IDENTIFIED BY 'abc123' REQUIRE SUBJECT '/CN=client';
        GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO reader""")
    client = {"aglet.ssl.cert": pem / "client.pem", "aglet.ssl.key": pem / "client.key"}
    good = {"username": "reader", "aglet.ssl.ca": pem / "ca.pem", "aglet.ssl.key-password": "sesame", **client}

    for wrong, message in [
        ({"aglet.ssl.ca": pem / "other.pem"}, "certificate is not trusted"),
        ({"aglet.ssl.ca": None, MODE: "VERIFY_CA"}, "certificate is not trusted"),
        ({MODE: "VERIFY_IDENTITY"}, "not for the host '127.0.0.1'"),
        ({MODE: "REQUIRED"}, "'aglet.ssl.ca' needs"),
        (dict.fromkeys(client), "Access denied"),
        ({"aglet.ssl.key-password": "not-sesame"}, "TLS"),
    ]:
        error = aglet.error(mirror(database, options=good | wrong))
        assert message in error
        assert "sesame" not in error

    for more in [{MODE: "VERIFY_CA"}, {MODE: "VERIFY_IDENTITY", "hostname": "localhost"}]:
        database.sql("UPDATE t SET name = UUID()")
        aglet.sql(mirror(database, options=good | more))
        assert mirrored(aglet) == rows_of(database)


def test_tls_that_is_required_is_not_given_up(aglet, mysql_of):
    database = mysql_of("mariadb")  # It has no certificate.
    create_names(database, 1)
    assert "not support" in aglet.error(mirror(database, options={MODE: "REQUIRED"}))


@pytest.mark.parametrize("mode", ["DISABLED", "REQUIRED"])
def test_a_sha2_password_that_the_server_has_not_cached(aglet, mysql_of, mode):
    database = mysql_of("9")
    create_names(database, 1)
    database.sql(f"""
        CREATE USER {database.name} IDENTIFIED WITH caching_sha2_password BY 'pässword';
        GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO {database.name}""")
    aglet.sql(mirror(database, options={"username": database.name, "password": "pässword", MODE: mode}))
    assert mirrored(aglet) == rows_of(database)
