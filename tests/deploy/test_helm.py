"""The chart: linted, rendered, and offered to a real API server."""

import pytest
import yaml

from sessionlens_common.settings import Settings
from tests.deploy.cluster import Cluster
from tests.deploy.queries import ALERTS
from tests.support.stack import ROOT

CHART = "deploy/helm"
EXAMPLES = ["trial", "clinic", "clinic large", "trial text-only"]
DRY_RUN = ["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-"]


@pytest.fixture(scope="module")
def cluster(required, tmp_path_factory):
    with required():
        made = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        made.start()
        yield made
    finally:
        made.kill()


@pytest.fixture(scope="module")
def render(tool):
    def template(examples, *more, **options):
        arguments = ["sessionlens", CHART, "--namespace=clinic", *values(examples), *more]
        return tool("helm", "template", *arguments, **options)

    return template


def values(examples):
    return [f"--values={CHART}/examples/{name}.yaml" for name in examples.split()]


def by_component(rendered, *kinds):
    objects = (found for found in yaml.load_all(rendered.stdout, yaml.CSafeLoader) if found)
    return {
        found["metadata"]["labels"]["app.kubernetes.io/component"]: found
        for found in objects
        if found["kind"] in kinds
    }


def container(workload):
    [only] = workload["spec"]["template"]["spec"]["containers"]
    return only


def env(workload):
    return {
        e["name"]: e.get("value", e.get("valueFrom")) for e in container(workload).get("env", ())
    }


@pytest.mark.parametrize("examples", EXAMPLES)
def test_the_chart_lints_and_a_restricted_namespace_accepts_it(tool, render, cluster, examples):
    tool("helm", "lint", "--strict", CHART, *values(examples))
    rendered = render(examples).stdout
    accepted = cluster.kubectl(*DRY_RUN, stdin=rendered).stdout
    assert accepted.count("created (server dry run)") == rendered.count("\nkind: ") > 20


@pytest.mark.parametrize(
    ("sound", "faulty", "complaint"),
    [
        ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"),
        ("readinessProbe", "readyProbe", "unknown field"),
    ],
)
def test_the_server_would_refuse_a_fault(render, cluster, sound, faulty, complaint):
    rendered = render("trial", "--show-only=templates/deployments.yaml").stdout
    done = cluster.kubectl(*DRY_RUN, stdin=rendered.replace(sound, faulty), check=False)
    assert done.returncode != 0
    assert complaint in done.stderr


def test_an_upgrade_and_a_rollback_change_the_bundle_and_keep_the_password(tool, cluster):
    def helm(*arguments):
        tool("helm", f"--kubeconfig={cluster.config}", *arguments)

    def state():
        secret = cluster.kubectl("get", "secret/ward-sessionlens-postgres", "--output=yaml")
        deployments = cluster.kubectl("get", "deployments", "--output=yaml").stdout
        return yaml.safe_load(secret.stdout)["data"], deployments.count("value: /bundles/spring")

    helm("install", "ward", CHART, *values("trial"))
    password, _ = state()
    bundle = "--set=bundles.existingClaim=bundles,bundles.current=spring"
    helm("upgrade", "ward", CHART, *values("trial"), bundle)
    assert state() == (password, 7)  # all but the monitor
    helm("rollback", "ward")
    assert state() == (password, 0)


@pytest.mark.parametrize(
    ("examples", "change", "complaint"),
    [
        ("", "kafka.partitions=3", "or trial.enabled"),
        ("trial", "trail.enabled=true", "trail"),
        ("trial", "services.gateway.enabled=false", "gateway"),
        ("trial", "settings.SESSIONLENS_SMTP_URL=smtp://a:b@c", "SESSIONLENS_SMTP_URL"),
        ("trial", "bundles.current=spring", "needs bundles.existingClaim"),
        ("trial", "kafka.tls=true", "brings its own"),
        ("clinic", "ingress.tlsSecret=", "set ingress.tlsSecret"),
        ("clinic", "kafka.existingSecret=", "needs kafka.existingSecret"),
        ("clinic", "kafka.sasl=PLAIN,kafka.tls=false,kafka.caSecret=", "set kafka.tls"),
        ("clinic", "networkPolicy.notifications=null", "could not send its notices"),
        ("clinic large", "monitoring.enabled=false", "set monitoring.enabled"),
    ],
)
def test_values_that_cannot_work_are_refused_by_name(render, examples, change, complaint):
    done = render(examples, f"--set={change}", check=False)
    assert done.returncode != 0
    assert complaint in done.stderr


def test_the_services_read_the_charts_settings_as_it_means_them(render, monkeypatch):
    workloads = by_component(render("clinic large"), "Deployment", "Job")
    for name, value in env(workloads["multi-tagger"]).items():
        monkeypatch.setenv(name, value if isinstance(value, str) else value["secretKeyRef"]["key"])
    settings = Settings.load()
    assert (settings.kafka_tls, settings.kafka_sasl) == (True, "SCRAM-SHA-512")
    assert settings.kafka_username == "username"
    assert settings.kafka_password.get_secret_value() == "password"
    assert settings.database_url.get_secret_value() == "url"
    assert settings.triton == "sessionlens-triton:8001"
    assert settings.models.parent == settings.other_models
    mounts = {mount["mountPath"] for mount in container(workloads["multi-tagger"])["volumeMounts"]}
    assert {str(settings.kafka_ca_file.parent), str(settings.other_models)} <= mounts

    assert "secret" not in str(workloads["monitor"]).lower()
    assert [name for name, w in workloads.items() if "envFrom" in container(w)] == ["gateway"]
    assert "pre-install" in workloads["migrate"]["metadata"]["annotations"]["helm.sh/hook"]


def test_the_network_policies_allow_the_calls_that_the_settings_name_and_no_other(render):
    rendered = render("trial")
    workloads = by_component(rendered, "Deployment", "StatefulSet", "Job")
    policies = by_component(rendered, "NetworkPolicy")

    def peers(name, direction, side):
        return {
            (peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"], port["port"])
            for rule in policies[name]["spec"][direction] or ()
            for peer in rule.get(side, ())
            if "podSelector" in peer
            for port in rule["ports"]
        }

    def named(name, other):
        settings = str(env(workloads[name])).replace("postgres', 'key': 'url", "postgres:5432")
        ports = (port["containerPort"] for port in container(workloads[other]).get("ports", ()))
        return [p for p in ports if name != other and f"sessionlens-{other}:{p}" in settings]

    calls = {(a, b, port) for a in workloads for b in workloads for port in named(a, b)}
    assert {("monitor", "gateway", 8000), ("migrate", "postgres", 5432)} < calls
    assert {(a, b, port) for a in workloads for b, port in peers(a, "egress", "to")} == calls
    assert {(a, b, port) for b in workloads for a, port in peers(b, "ingress", "from")} == calls


def test_the_operator_gets_the_jobs_and_the_rules_that_compose_has(render):
    rendered = render("clinic")
    compose = yaml.safe_load((ROOT / "deploy/compose/prometheus.yml").read_text())
    jobs = {job["job_name"] for job in compose["scrape_configs"]}
    monitors = by_component(rendered, "ServiceMonitor").values()
    assert {m["spec"]["endpoints"][0]["relabelings"][0]["replacement"] for m in monitors} == jobs
    [group] = by_component(rendered, "PrometheusRule")["alerts"]["spec"]["groups"]
    assert {rule["alert"]: rule["expr"] for rule in group["rules"]} == ALERTS
