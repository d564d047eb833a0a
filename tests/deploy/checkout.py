"""A copy of the compose files, prepared as `make up` prepares them."""

import json
import shutil

from sessionlens.models import STARTER
from tests.deploy.tools import find, run
from tests.support.stack import ROOT


class Checkout:
    def __init__(self, folder):
        self.folder, self.compose = folder, find("docker-compose")
        shutil.copy(ROOT / "docker-compose.yml", folder)
        shutil.copytree(ROOT / "deploy", folder / "deploy")
        (folder / "services").symlink_to(STARTER.parents[2])

    def prepare(self):
        run(self.folder / "deploy" / "compose" / "prepare", cwd=self.folder)
        return self

    def settings(self):
        lines = (self.folder / ".env").read_text().splitlines()
        return dict(line.split("=", 1) for line in lines)

    def set(self, **settings):
        lines = (f"{name}={value}\n" for name, value in (self.settings() | settings).items())
        (self.folder / ".env").write_text("".join(lines))

    def config(self):
        """With its variables, anchors and overrides resolved by Compose itself."""
        done = run(self.compose, "config", "--format=json", cwd=self.folder)
        assert not done.stderr
        return json.loads(done.stdout)
