"""A headless Firefox that reaches only loopback."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from selenium.webdriver.firefox.options import Options
from selenium.webdriver.firefox.service import Service
from selenium.webdriver.firefox.webdriver import WebDriver

from tools.peers.install import conda_package

# The package leaves its libraries to the system.
PACKAGES = ("firefox=157", "geckodriver", "gtk3", "alsa-lib", "dbus", "xorg-libxtst")
QUIET: dict[str, str | int | bool] = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # so pages are opened by address
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


@contextmanager
def firefox(folder: Path) -> Iterator[WebDriver]:
    """Its profile and its log go in `folder`."""
    home = conda_package("firefox", *PACKAGES)
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    environment = {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "LD_LIBRARY_PATH": str(home / "lib"),
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",  # it ends rather than make one
    }
    options = Options()
    options.binary_location = str(home / "bin" / "FirefoxApp" / "firefox")
    options.add_argument("--headless")
    for name, value in QUIET.items():
        options.set_preference(name, value)
    service = Service(str(home / "bin" / "geckodriver"), env=environment, log_output=str(folder / "firefox.log"))
    with WebDriver(options, service) as browser:
        yield browser
