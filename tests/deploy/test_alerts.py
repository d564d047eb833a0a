"""Each alert fires when it should, stays quiet otherwise, and has its page in the runbook."""

import re

import yaml

from tests.deploy.queries import ALERTS, FILES
from tests.support.stack import ROOT

CASES = ROOT / "tests" / "deploy" / "alerts.test.yml"


def test_promtool_passes_the_cases_and_the_configuration(tool, tmp_path):
    assert "SUCCESS" in tool("promtool", "test", "rules", CASES).stdout
    for file in (ROOT / "deploy" / "compose" / "prometheus.yml", FILES / "alerts.yml"):
        (tmp_path / file.name).write_text(file.read_text())
    checked = tool("promtool", "check", "config", tmp_path / "prometheus.yml")
    assert f"{len(ALERTS)} rules found" in checked.stdout


def test_each_alert_has_a_firing_case_a_quiet_case_and_a_runbook_section():
    cases = {
        (case["alertname"], bool(case.get("exp_alerts")))
        for test in yaml.safe_load(CASES.read_text())["tests"]
        for case in test["alert_rule_test"]
    }
    assert cases == {(name, fires) for name in ALERTS for fires in (True, False)}
    runbook = (ROOT / "docs" / "runbook.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^### (SessionLens\w+)", runbook, re.M)) == set(ALERTS)
