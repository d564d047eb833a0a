"""What the dashboard and the alerts ask of Prometheus."""

import json

import yaml

from tests.support.stack import ROOT

FILES = ROOT / "deploy" / "helm" / "files"

PANELS = {
    panel["title"]: [target["expr"] for target in panel["targets"]]
    for panel in json.loads((FILES / "dashboard.json").read_text())["panels"]
}
ALERTS = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load((FILES / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
}
