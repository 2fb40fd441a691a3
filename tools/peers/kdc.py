"""A real MIT Kerberos KDC, from the krb5 package that Aglet links."""

import os
import subprocess
import sys
from pathlib import Path

from tools.peers.server import Server, free_ports, listens

REALM = "PEERS.TEST"


class Kdc(Server):
    """Every client needs `environment`, and a JVM `java_flag`. Services are named after the host "localhost"."""

    def __init__(self, folder: Path) -> None:
        (port,) = free_ports(1)
        self._folder = folder
        config = folder / "krb5.conf"
        config.write_text(f"""[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1

[realms]
{REALM} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}

[logging]
kdc = STDERR
""")
        self.java_flag = f"-Djava.security.krb5.conf={config}"
        self.environment = {"KRB5_CONFIG": str(config), "KRB5CCNAME": f"FILE:{folder}/no-ticket"}
        self._own_environment = {**os.environ, **self.environment, "KRB5_KDC_PROFILE": str(config)}
        self._run("sbin/kdb5_util", "create", "-s", "-P", "peers")
        super().__init__([f"{sys.prefix}/sbin/krb5kdc", "-n"], self._own_environment, folder, lambda: listens(port))

    def _run(self, program: str, *arguments: str | Path) -> None:
        command = [f"{sys.prefix}/{program}", *arguments]
        subprocess.run(command, env=self._own_environment, check=True, capture_output=True)

    def keytab(self, principal: str, *, ticket_life_s: int = 86400) -> Path:
        """The keytab of a principal such as "alice" or "hive/localhost", which the first call creates."""
        path = self._folder / f"{principal.replace('/', '_')}.keytab"
        if not path.exists():
            self._run("sbin/kadmin.local", "addprinc", "-randkey", "-maxlife", f"{ticket_life_s}s", principal)
            self._run("sbin/kadmin.local", "ktadd", "-k", path, principal)
        return path

    def log_in(self, principal: str) -> dict[str, str]:
        """Runs kinit, and returns an environment with that ticket."""
        keytab = self.keytab(principal)
        cache = f"FILE:{keytab.with_suffix('.ccache')}"
        self._run("bin/kinit", "-k", "-t", keytab, "-c", cache, principal)
        return {**self.environment, "KRB5CCNAME": cache}
