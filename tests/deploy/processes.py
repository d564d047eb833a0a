"""The compose file, run without Docker: each container becomes a process.

Each has a loopback address of its own, so ports stay as the file gives them. Host names and
absolute paths are translated, and nothing else. Postgres and the broker are the tests' own.
"""

import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

import httpx
import psycopg
from psycopg import sql

from tests.deploy import images
from tests.deploy.checkout import Checkout
from tests.deploy.tools import find, run
from tests.support import stack

NOT_RUN = ("postgres", "kafka", "grafana")
# Set in the images. Here, the models are in this user's cache.
FETCHED = ("SESSIONLENS_NAME_MODELS", "SESSIONLENS_SPEECH_MODELS")


class Processes:
    def __init__(self, folder):
        if sys.platform != "linux":
            raise stack.CannotStart("only Linux has loopback addresses to spare")
        self.folder, self.stages = folder, images.stages()
        self.programs = {name: find(name) for name in ("prometheus", "caddy", "wget")}
        self.triton = stack.Triton(folder / "triton")
        self.checkout = Checkout(folder).prepare()
        self.subnet = f"127.{random.randrange(1, 255)}.{random.randrange(256)}"
        self.services, self.running, self.postgres, self.broker = {}, {}, None, None

    def open(self):
        self.postgres, self.broker = stack.Postgres(fsync=False), stack.Broker(self.folder)
        self.checkout.set(COMPOSE_PROFILES="tls", **self.broker.env)
        self.checkout.set(SESSIONLENS_WHISPER="tiny", SESSIONLENS_RESEND_SECONDS="3")
        self.services = self.checkout.config()["services"]
        self.checkout.set(DOMAIN=self.host("proxy"))
        self.gateway = f"http://{self.host('gateway')}:8000"
        self.monitor = f"http://{self.host('monitor')}:8501"
        self._create_database(self.services["postgres"]["environment"])
        # Waiting out real intervals would be most of the test.
        settings = self.folder / "deploy" / "compose" / "prometheus.yml"
        settings.write_text(settings.read_text().replace("interval: 15s", "interval: 1s"))

        wheel = images.build_wheel(self.folder / "wheel")
        targets = {s["build"]["target"] for s in self.services.values() if "build" in s}
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda target: self._build(wheel, target), targets - {"triton"}))
        self.up()

    def up(self):
        """As Compose does: stop what has changed, then run jobs and start services in order."""
        before, self.services = self.services, self.checkout.config()["services"]
        changed = [name for name in self.running if before[name] != self.services[name]]
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.stop, changed))
        if changed and self.broker.process:
            # Tansu can wait for ever on a group's leader that has left. This loses its messages.
            self.broker.kill()
            self.broker.start()

        needs = {name: list(s.get("depends_on", ())) for name, s in self.services.items()}
        done = {}

        def start(name):
            for need in needs[name]:
                done[need].result()
            if name in NOT_RUN or name in self.running:
                return
            if "healthcheck" in self.services[name]:
                self._serve(name)
            else:
                self.run(name, *self.services[name]["command"])

        with ThreadPoolExecutor(len(needs)) as pool:
            for name in TopologicalSorter(needs).static_order():
                done[name] = pool.submit(start, name)
        for outcome in done.values():
            outcome.result()

    def run(self, name, *arguments, stdin=""):
        command, env = self._launch(name, arguments)
        return run(*command, env=env, stdin=stdin).stdout

    def query(self, expression):
        url = f"http://{self.host('prometheus')}:9090/api/v1/query"
        return httpx.get(url, params={"query": expression}, trust_env=False).json()

    def stop(self, name):
        assert self.running.pop(name).terminate() == 0

    def close(self):
        for process in [*self.running.values(), self.triton, self.broker]:
            if process:
                process.kill()
        if self.postgres:
            self.postgres.remove()

    def host(self, name):
        return f"{self.subnet}.{sorted(self.services).index(name) + 1}"

    def root(self, name):
        """The container's file system."""
        return self.folder / "containers" / name

    def _create_database(self, env):
        user, password = sql.Identifier(env["POSTGRES_USER"]), env["POSTGRES_PASSWORD"]
        with psycopg.connect(self.postgres.new_database(), autocommit=True) as db:
            db.execute(sql.SQL("CREATE USER {} PASSWORD {}").format(user, password))
            db.execute(sql.SQL("CREATE DATABASE {0} OWNER {0}").format(user))

    def _build(self, wheel, target):
        home = self.folder / "images" / target
        images.install(wheel, self.stages[target].extras, home)
        if target == "asr":
            run(home / "bin" / "sessionlens", "fetch-models", env={"SESSIONLENS_WHISPER": "tiny"})

    def _serve(self, name):
        service = self.services[name]
        command, env = self._launch(name, service["command"])
        process = self.running[name] = stack.Process(command, self.folder / f"{name}.log", env)
        _, program, *arguments = (self._hosts(name, w) for w in service["healthcheck"]["test"])
        probe = [self.programs.get(program, sys.executable), *arguments]
        process.start()

        def healthy():
            assert process.popen.poll() is None, f"{name} exited:\n{process.log.read_text()}"
            return run(*probe, check=False, env={"no_proxy": self.host(name)}).returncode == 0

        stack.wait_for(healthy, f"{name} to be healthy", pause=0.7)

    def _launch(self, name, arguments):
        service, root = self.services[name], self._mount(name)
        target = service.get("build", {}).get("target")
        if target == "triton":
            own = [word for word in self.triton.command if "--backend-" in str(word)]
            program, arguments, env = [self.triton.command[0], *own], arguments[1:], self.triton.env
        elif target:
            program, env = [self.folder / "images" / target / "bin" / "sessionlens"], {}
        elif name == "proxy":
            program, arguments = [self.programs["caddy"]], arguments[1:]
            env = {"XDG_DATA_HOME": f"{root}/data"}
        else:
            program, env = [self.programs[name]], {}

        def translate(text):
            return re.sub("(^|=)/", rf"\1{root}/", self._hosts(name, text))

        given = (self.stages[target].env if target else {}) | service.get("environment", {})
        given = {k: translate(v) for k, v in given.items() if k not in FETCHED}
        return [*program, *map(translate, arguments)], env | given | {"TMPDIR": f"{root}/tmp"}

    def _mount(self, name):
        root = self.root(name)
        (root / "tmp").mkdir(parents=True, exist_ok=True)
        for volume in self.services[name].get("volumes", ()):
            # A bind's source is absolute, and so stays as it is.
            source = Path(self.folder, "volumes", volume["source"])
            target = root / volume["target"].lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_file():
                target.write_text(self._hosts(name, source.read_text()))
            elif not target.exists():
                source.mkdir(parents=True, exist_ok=True)
                target.symlink_to(source)
        return root

    def _hosts(self, name, text):
        """Another service's name resolves only on a network that the two share."""
        ours = {
            "postgres:5432": f"127.0.0.1:{self.postgres.port}",
            "kafka:9092": self.broker.env["SESSIONLENS_KAFKA"],
        }

        def resolve(found):
            if not (other := found["service"]):
                return self.host(name)
            shared = self.services[name]["networks"].keys() & self.services[other]["networks"]
            assert shared, f"{name} has no network in common with {other}"
            return ours.get(found[0], f"{self.host(other)}:{found['port']}")

        others = "|".join(self.services)
        pattern = rf"0\.0\.0\.0|127\.0\.0\.1\b|\b(?P<service>{others}):(?P<port>\d+)\b"
        return re.sub(pattern, resolve, text)
