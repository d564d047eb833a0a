"""A whole clinic, set up with the commands and requests that its IT person would use."""

import subprocess

import httpx

from tests.support.stack import COMMAND, Service, answers, clean_environment, free_port

SERVICES = ["gateway", "multi-tagger", "alliance-scorer", "topic-labeler", "policy-recommender"]
PASSWORD = "correct horse battery"


class Clinic:
    def __init__(self, folder, env):
        port, page_port = free_port(), free_port()
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        self.monitor = f"http://127.0.0.1:{page_port}"
        usual = {"SESSIONLENS_DATA": str(folder / "data"), "SESSIONLENS_MONITOR": "false"}
        usual["SESSIONLENS_MONITOR_PORT"] = str(page_port)
        self.env = usual | env | {"SESSIONLENS_PORT": str(port), "SESSIONLENS_URL": self.url}
        self.services, self.started, self.tokens = {}, [], {}

    def run(self, *arguments, token=None, stdin=None, check=True, **env):
        env = self.environment(token) | env
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], env=env, input=stdin, text=True, capture_output=True
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def environment(self, token=None):
        secret = {"SESSIONLENS_TOKEN": self.tokens[token]} if token else {}
        return clean_environment() | self.env | secret

    def launch(self, name):
        self.started.append(Service(name, self.folder, self.env).start())
        return self.started[-1]

    def open(self, names):
        self.run("migrate")
        self.run("create-admin", "root", stdin=PASSWORD)
        self.services = {name: self.launch(name) for name in names}
        for service in self.services.values():
            service.ready()
        self._log_in("root")
        with self.client("root") as root:
            for name, role in (("tess", "therapist"), ("sue", "supervisor")):
                account = {"name": name, "role": role, "password": PASSWORD}
                root.post("/accounts", json=account).raise_for_status()
                self._log_in(name)
            root.put("/accounts/tess/supervisors/sue", json={}).raise_for_status()
            root.patch("/accounts/tess", json={"live_view": True}).raise_for_status()
            root.post("/accounts", json={"name": "robot", "role": "service"}).raise_for_status()
            made = root.post("/accounts/robot/tokens", json={"purpose": "replay"})
            self.tokens["robot"] = made.json()["token"]
        return self

    def open_monitor(self):
        self.services["monitor"] = self.launch("monitor")
        self.services["monitor"].wait_until(lambda: answers(f"{self.monitor}/_stcore/health"))
        return self

    def close(self):
        for service in self.started:
            service.kill()

    def headers(self, who):
        return {"Authorization": f"Bearer {self.tokens[who]}"}

    def client(self, who):
        return httpx.Client(
            base_url=self.url, headers=self.headers(who), timeout=30, trust_env=False
        )

    def _log_in(self, name):
        login = {"name": name, "password": PASSWORD}
        answer = httpx.post(f"{self.url}/login", json=login, trust_env=False, timeout=30)
        self.tokens[name] = answer.raise_for_status().json()["token"]
