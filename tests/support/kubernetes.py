"""A real Kubernetes control plane, and a stand-in for metrics-server behind it."""

import http.client
import json
import os
import re
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.needs import ROOT, free_port, lacking, need_program, wait_for

_SCRIPT = ROOT / "tests/testbeds/kubernetes.sh"
_METRICS = "metrics.k8s.io/v1beta1"


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.programs = Path(subprocess.check_output([_SCRIPT, "programs"], text=True).strip())
        self.ports = [free_port() for _ in range(3)]
        self.env = {
            **os.environ,
            "TESTBED_DIR": str(folder),
            "K8S_PORTS": " ".join(map(str, self.ports)),
            "PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}",
            "KUBECONFIG": str(folder / "admin.kubeconfig"),
            "KUBECACHEDIR": str(folder / "cache"),
        }

    def kubectl(self, *arguments, body=None):
        """As the administrator."""
        command = [self.programs / "kubectl", *arguments]
        return subprocess.check_output(command, input=body and json.dumps(body), env=self.env, text=True, timeout=120)

    def create(self, *items):
        self.kubectl("create", "--validate=false", "-f", "-", body={"apiVersion": "v1", "kind": "List", "items": items})

    def request(self, method, path, headers, body=None):
        """Return the status and body of the API server's answer. It is much quicker than starting kubectl."""
        tls = ssl.create_default_context(cafile=self.folder / "pki/apiserver.crt")
        with closing(http.client.HTTPSConnection("127.0.0.1", self.ports[0], context=tls, timeout=120)) as connection:
            connection.request(method, path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read()

    def patch_status(self, name, **status):
        """Write what a kubelet would, for a pod of the namespace physics."""
        token = (self.folder / "users.csv").read_text().partition(",")[0]
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/strategic-merge-patch+json"}
        path = f"/api/v1/namespaces/physics/pods/{name}/status"
        code, answer = self.request("PATCH", path, headers, json.dumps({"status": status}))
        assert code == 200, answer

    def pods(self):
        return json.loads(self.kubectl("get", "--raw", "/api/v1/pods"))["items"]

    def verdicts(self, names=None):
        """The scheduler's verdict on each of these pods, or of all, once it has given them."""

        def given():
            pods = {p["metadata"]["name"]: p["status"].get("conditions", ()) for p in self.pods()}
            found = {name: c for name, conditions in pods.items() for c in conditions if c["type"] == "PodScheduled"}
            return found.keys() >= set(names or pods) and found

        return wait_for(given, "the scheduler")

    def follow_the_manual(self):
        """Run the manual's commands that make the list-only account, and return its kubeconfig."""
        commands = re.search(r"```sh\n(kubectl apply.*?)```", (ROOT / "docs/kubernetes.md").read_text(), re.DOTALL)[1]
        (self.folder / "cron").symlink_to(ROOT / "cron")
        subprocess.run(["bash", "-ec", commands], cwd=self.folder, env=self.env, check=True, timeout=120)
        return self.folder / "mosaic.kubeconfig"


@contextmanager
def control_plane(folder):
    plane = ControlPlane(folder)
    need_program("openssl")
    need_program("ps")
    if not (plane.programs / "kube-apiserver").exists():
        lacking("Kubernetes is not installed; run tests/testbeds/kubernetes.sh install")
    subprocess.run([_SCRIPT, "start"], env=plane.env, check=True)
    try:
        yield plane
    finally:
        subprocess.run([_SCRIPT, "stop"], env=plane.env, check=True)


class _Handler(BaseHTTPRequestHandler):
    def answer(self, status, data):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _serve(plane, handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(plane.folder / "pki/apiserver.crt", plane.folder / "pki/apiserver.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


@contextmanager
def gateway(plane, prefix):
    """Serve the cluster under a path, and an empty one at every other, as Rancher might. Yields the address."""

    class Handler(_Handler):
        def do_GET(self):
            if not self.path.startswith(f"{prefix}/"):
                kind = "NodeList" if "/nodes" in self.path else "PodList"
                return self.answer(200, json.dumps({"kind": kind, "apiVersion": "v1", "items": []}).encode())
            login = {"Authorization": self.headers["Authorization"]}
            return self.answer(*plane.request("GET", self.path.removeprefix(prefix), login))

    with _serve(plane, Handler) as server:
        try:
            yield f"https://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


def old_kubectl():
    """The last release whose `get --raw` drops the path of the server's address."""
    path = Path(subprocess.check_output([_SCRIPT, "old-kubectl"], text=True).strip())
    return path if path.exists() else lacking("kubectl 1.33 is not installed; run tests/testbeds/kubernetes.sh install")


class _MetricsHandler(_Handler):
    def do_GET(self):
        body = self.server.answers.get(self.path.partition("?")[0].removeprefix(f"/apis/{_METRICS}"))
        return self.send_error(404) if body is None else self.answer(200, json.dumps(body).encode())


@contextmanager
def metrics_service(plane, pods):
    """Register made-up metrics as a real APIService. Yields a function that kills it but leaves it registered."""
    server = _serve(plane, _MetricsHandler)
    discovery = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": _METRICS, "resources": []}
    server.answers = {
        "": discovery,
        "/nodes": {"kind": "NodeMetricsList", "apiVersion": _METRICS, "items": []},
        "/pods": {"kind": "PodMetricsList", "apiVersion": _METRICS, "items": pods},
    }

    def kill():
        server.shutdown()
        server.server_close()

    try:
        plane.create(*_registration(server.server_port))
        yield kill
    finally:
        kill()
        plane.kubectl("delete", "--raw", "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io")
        plane.kubectl("delete", "--raw", "/api/v1/namespaces/kube-system/services/metrics")


def _registration(port):
    service = {"name": "metrics", "namespace": "kube-system"}
    api = {"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100}
    return [
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": service,
            "spec": {"type": "ExternalName", "externalName": "127.0.0.1"},
        },
        {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": "v1beta1.metrics.k8s.io"},
            "spec": {**api, "insecureSkipTLSVerify": True, "service": {**service, "port": port}},
        },
    ]
