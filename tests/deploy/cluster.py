"""A real Kubernetes API server on loopback. It has no nodes, so it runs nothing."""

import json
import secrets

from tests.deploy.tools import certify, find, run
from tests.support.stack import Process, free_port, wait_for

# Their operators' schemas are not at hand, so the server checks only these objects' metadata.
CUSTOM = [
    ("monitoring.coreos.com", "v1", "ServiceMonitor"),
    ("monitoring.coreos.com", "v1", "PrometheusRule"),
    ("keda.sh", "v1alpha1", "ScaledObject"),
]


class Cluster:
    def __init__(self, folder):
        self.folder, self.client = folder, find("kubectl")
        (certificate, key), token = certify(folder, "cluster"), secrets.token_hex(16)
        (folder / "tokens").write_text(f"{token},tester,1,system:masters\n")
        store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        port = free_port()
        etcd = [
            find("etcd"),
            f"--data-dir={folder / 'etcd'}",
            *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
            *(f"--listen-peer-urls={peer}", "--unsafe-no-fsync"),
        ]
        server = [
            find("kube-apiserver"),
            f"--etcd-servers={store}",
            *("--bind-address=127.0.0.1", f"--secure-port={port}"),
            *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
            *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}"),
            f"--token-auth-file={folder / 'tokens'}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            f"--service-account-issuer=https://127.0.0.1:{port}",
            "--service-cluster-ip-range=10.96.0.0/16",
        ]
        self.processes = [
            Process(etcd, folder / "etcd.log"),
            Process(server, folder / "server.log"),
        ]
        place = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(certificate)}
        context = {"cluster": "test", "user": "test", "namespace": "clinic"}
        config = {
            "clusters": [{"name": "test", "cluster": place}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        self.config = folder / "config"
        self.config.write_text(json.dumps(config))
        self.config.chmod(0o600)

    def start(self):
        for process in self.processes:
            process.start()
        wait_for(self._ready, "the API server", pause=0.5)
        labels = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        namespace = {
            "apiVersion": "v1",
            "kind": "Namespace",
            "metadata": {"name": "clinic", "labels": labels},
        }
        objects = [namespace, *(_definition(*custom) for custom in CUSTOM)]
        self.kubectl("create", "--filename=-", stdin="\n".join(map(json.dumps, objects)))
        self.kubectl("wait", "crd", "--all", "--for=condition=Established")

    def kill(self):
        for process in self.processes:
            process.kill()

    def kubectl(self, *arguments, **options):
        own = [f"--kubeconfig={self.config}", f"--cache-dir={self.folder / 'cache'}"]
        return run(self.client, *own, *arguments, **options)

    def _ready(self):
        for process in self.processes:
            assert process.popen.poll() is None, process.log.read_text()[-3000:]
        return self.kubectl("get", "--raw=/readyz", check=False).returncode == 0


def _definition(group, version, kind):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }
