"""A real Kafka 4.1 broker, which is its own controller, with a listener for each way to log in."""

import base64
import os
import re
import shutil
import uuid
from pathlib import Path

from tools.peers.install import SOURCES, conda_package, installed, listed_jars, run
from tools.peers.jvm import JVM_FLAGS, QUICK_START_FLAGS
from tools.peers.kdc import REALM, Kdc
from tools.peers.server import Server, free_ports

USER, PASSWORD = "alice", "hunter2-kafka"
STORE_PASSWORD, KEY_PASSWORD = "hunter2-store", "hunter2-key"
PROTOCOLS = {
    "plain": "PLAINTEXT",
    "tls": "SSL",
    "mutual": "SSL",
    "sasl": "SASL_PLAINTEXT",
    "sasltls": "SASL_SSL",
    "controller": "PLAINTEXT",
}


def _jdk() -> Path:
    return conda_package("jdk17", "openjdk=17") / "lib" / "jvm" / "bin"


def _java() -> list[str]:
    jars = listed_jars("kafka-jars", "kafka-jars.txt")
    return [str(_jdk() / "java"), *JVM_FLAGS, "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{jars}/*"]  # fmt: skip


def certificates() -> Path:
    """ca.pem, and trust.{jks,p12} with it; for "localhost" and for a client, {server,client}.{pem,key,p12}; client.jks.

    The stores open with STORE_PASSWORD, but the key in client.jks and in client-encrypted.key with KEY_PASSWORD.
    """

    def install(folder: Path) -> None:
        folder.mkdir()
        new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "36500"]
        run(*new, "-subj", "/CN=peers", "-keyout", folder / "ca.key", "-out", folder / "ca.pem")
        for name, subject in ("server", "localhost"), ("client", USER):
            key, pem = folder / f"{name}.key", folder / f"{name}.pem"
            signed = ["-CA", str(folder / "ca.pem"), "-CAkey", str(folder / "ca.key")]
            names = ["-subj", f"/CN={subject}", "-addext", f"subjectAltName=DNS:{subject}"]
            run(*new, *signed, *names, "-addext", "basicConstraints=CA:false", "-keyout", key, "-out", pem)
            store = ["-out", str(folder / f"{name}.p12"), "-passout", f"pass:{STORE_PASSWORD}"]
            run("openssl", "pkcs12", "-export", "-name", name, "-inkey", key, "-in", pem, *store)
        encrypted = ["-out", str(folder / "client-encrypted.key"), "-passout", f"pass:{KEY_PASSWORD}"]
        run("openssl", "pkcs8", "-topk8", "-in", folder / "client.key", *encrypted)
        keytool = [str(_jdk() / "keytool"), "-noprompt"]
        for suffix, kind in ("jks", "JKS"), ("p12", "PKCS12"):
            store = ["-keystore", str(folder / f"trust.{suffix}"), "-storetype", kind, "-storepass", STORE_PASSWORD]
            run(*keytool, "-importcert", "-file", folder / "ca.pem", *store)
        source = ["-srckeystore", str(folder / "client.p12"), "-srcstorepass", STORE_PASSWORD, "-srcalias", "client"]
        target = ["-destkeystore", str(folder / "client.jks"), "-deststoretype", "JKS"]
        passwords = ["-deststorepass", STORE_PASSWORD, "-destkeypass", KEY_PASSWORD]
        run(*keytool, "-importkeystore", *source, *target, *passwords)

    return installed("kafka-certificates", install, f"{STORE_PASSWORD} {KEY_PASSWORD}")


def _write_settings(folder: Path, ports: dict[str, int], more: dict[str, object]) -> Path:
    advertised = {name: "127.0.0.1" if name == "plain" else "localhost" for name in ports if name != "controller"}
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": ",".join(f"{name.upper()}://127.0.0.1:{port}" for name, port in ports.items()),
        "advertised.listeners": ",".join(f"{name.upper()}://{host}:{ports[name]}" for name, host in advertised.items()),
        "listener.security.protocol.map": ",".join(f"{name.upper()}:{PROTOCOLS[name]}" for name in ports),
        "inter.broker.listener.name": "PLAIN",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{ports['controller']}",
        "controller.quorum.election.timeout.ms": 100,
        "broker.heartbeat.interval.ms": 200,
        # A broker that was killed is let back in after this.
        "broker.session.timeout.ms": 2000,
        "log.dirs": folder / "data",
        "auto.create.topics.enable": "false",
        "message.max.bytes": 32 << 20,
        "num.network.threads": 1,
        "log.index.size.max.bytes": 1 << 20,
        "log.cleaner.backoff.ms": 200,
        "log.cleaner.dedupe.buffer.size": 2 << 20,
        "log.initial.task.delay.ms": 0,
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        **more,
    }
    path = folder / "server.properties"
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    return path


def _security_settings(kdc: Kdc) -> dict[str, object]:
    module = "org.apache.kafka.common.security"
    kerberos = f'keyTab="{kdc.keytab("kafka/localhost")}" principal="kafka/localhost@{REALM}"'
    logins = {
        "plain": f'{module}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
        "scram-sha-256": f"{module}.scram.ScramLoginModule required;",
        "scram-sha-512": f"{module}.scram.ScramLoginModule required;",
        "gssapi": f"com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true {kerberos};",
    }
    return {
        "ssl.keystore.location": certificates() / "server.p12",
        "ssl.keystore.password": STORE_PASSWORD,
        "ssl.truststore.location": certificates() / "trust.jks",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(logins).upper(),
        "sasl.kerberos.service.name": "kafka",
        **{
            f"listener.name.{n}.{m}.sasl.jaas.config": login for n in ("sasl", "sasltls") for m, login in logins.items()
        },
    }


def _formatted_storage() -> Path:
    def install(folder: Path) -> None:
        folder.mkdir()
        settings = _write_settings(folder, {"plain": 1, "controller": 2}, {})
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)]
        run(*_java(), "kafka.tools.StorageTool", "format", "-t", "cGVlcnMta2Fma2EtMDAwMQ", "-c", settings, *users)

    return installed("kafka-storage", install, (SOURCES / "kafka-jars.txt").read_text() + PASSWORD) / "data"


class Kafka(Server):
    """An empty cluster at `address()`. With a `kdc`, it also has the other listeners of PROTOCOLS, which know USER."""

    def __init__(self, folder: Path, kdc: Kdc | None = None, *, full_speed: bool = False) -> None:
        names = list(PROTOCOLS) if kdc else ["plain", "controller"]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self._folder = folder
        settings = _write_settings(folder, self._ports, _security_settings(kdc) if kdc else {})
        flags = ["-Xmx1g", *([] if full_speed else QUICK_START_FLAGS), *([kdc.java_flag] if kdc else [])]
        self._command = [*_java(), *flags, "kafka.Kafka", str(settings)]
        self.start(as_new_cluster=True)

    def address(self, listener: str = "plain") -> str:
        return f"{'127.0.0.1' if listener == 'plain' else 'localhost'}:{self._ports[listener]}"

    def start(self, *, as_new_cluster: bool = False) -> None:
        """After `stop`, at the same addresses."""
        if as_new_cluster:
            shutil.rmtree(self._folder / "data", ignore_errors=True)
            identity = shutil.copytree(_formatted_storage(), self._folder / "data") / "meta.properties"
            cluster = base64.urlsafe_b64encode(b"a" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
            identity.write_text(re.sub("cluster.id=.*", f"cluster.id={cluster}", identity.read_text()))
        super().__init__(self._command, os.environ, self._folder, lambda: "Server started" in self.log.read_text())
