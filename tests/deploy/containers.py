"""The deployment that `make up` has started, with the same handles as `Processes`."""

import json
from urllib.parse import urlencode

from tests.deploy.tools import run


def compose(*arguments, stdin=""):
    return run("docker", "compose", *arguments, stdin=stdin).stdout


class Containers:
    def open(self):
        self.gateway = f"http://{compose('port', 'gateway', 8000).strip()}"
        self.monitor = f"http://{compose('port', 'monitor', 8501).strip()}"

    def run(self, name, *arguments, stdin=""):
        return compose("run", "--rm", "--no-deps", "-T", name, *arguments, stdin=stdin)

    def query(self, expression):
        url = f"http://127.0.0.1:9090/api/v1/query?{urlencode({'query': expression})}"
        return json.loads(compose("exec", "-T", "prometheus", "wget", "-qO-", url))

    def stop(self, name):
        compose("stop", name)

    def close(self):
        compose("up", "--detach")  # whatever a test has stopped
