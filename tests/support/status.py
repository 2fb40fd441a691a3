"""What `--http` serves."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

ANNOUNCEMENT = r"the status page is at (http://([\d.]+):(\d+)/)"
HTTP = ("--http", "0")


class Page:
    def __init__(self, announcement):
        self.url, self.host, self.port = announcement[1], announcement[2], int(announcement[3])

    @classmethod
    def of(cls, process):
        return cls(process.wait_until(lambda: re.search(ANNOUNCEMENT, process.stderr)))

    def request(self, path, method="GET", headers=None):
        """The status and the body."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=20)) as connection:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get(self, path):
        status, body = self.request(path)
        assert status == 200, body
        return body

    def status(self):
        return json.loads(self.get("/status.json"))

    def job(self, name):
        """The last one of that name, or an empty dict."""
        return next((job for job in reversed(self.status()["jobs"]) if job["name"] == name), {})

    def metrics(self, table=None):
        """The samples of a table or of the process, by their name followed by the value of any further label."""
        samples = [each for family in text_string_to_metric_families(self.get("/metrics")) for each in family.samples]
        assert len({(each.name, *each.labels.items()) for each in samples}) == len(samples)
        return {
            " ".join([each.name, *(v for k, v in each.labels.items() if k not in ("id", "table"))]): each.value
            for each in samples
            if each.labels.get("table") == table
        }
