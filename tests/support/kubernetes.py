"""A real Kubernetes control plane, and a stand-in for metrics-server behind it."""

import json
import os
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.needs import ROOT, free_port, lacking, need_program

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


class _MetricsHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.answers.get(self.path.partition("?")[0].removeprefix(f"/apis/{_METRICS}"))
        if body is None:
            return self.send_error(404)
        data = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def metrics_service(plane, nodes, pods):
    """Register made-up metrics as a real APIService. Yields a function that kills it but leaves it registered."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _MetricsHandler)
    discovery = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": _METRICS, "resources": []}
    server.answers = {"": discovery, "/nodes": nodes, "/pods": pods}
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(plane.folder / "pki/apiserver.crt", plane.folder / "pki/apiserver.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()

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
