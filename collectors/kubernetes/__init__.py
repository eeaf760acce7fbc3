"""Kubernetes: a pod is a job, and its cores are its request."""

import os
import shutil
from collections.abc import Iterable, Sequence

from mosaic.collector import Advice, Collector, Deadline, Document, EndedJobs, Need, Rename
from mosaic.collector.process import search_path
from mosaic.model import Request, Snapshot

from . import _formats as formats
from ._settings import KubernetesSource

# Only a control plane has these. A kubeconfig in a home folder may be for any cluster at all.
_CONTROL_PLANE_KUBECONFIGS = ("/etc/kubernetes/admin.conf", "/etc/rancher/k3s/k3s.yaml", "/etc/rancher/rke2/rke2.yaml")


class Kubernetes(Collector[KubernetesSource]):
    """Reads nodes, pods, their metrics and suspended Jobs through kubectl."""

    Settings = KubernetesSource
    wants_previous = False

    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        from ._fetch import fetch

        return fetch(self.settings, deadline)

    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        from ._parse import parse

        return parse(documents, self.settings)

    def scrub(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from ._scrub import scrub

        return scrub(documents, self.settings, rename)

    def fetch_ended(self, cursor: str, since: float, deadline: Deadline) -> list[Document]:
        from ._fetch import fetch_ended

        return fetch_ended(self.settings, deadline)

    def parse_ended(self, documents: Sequence[Document]) -> Iterable[EndedJobs]:
        from ._ended import parse_ended

        return parse_ended(documents, self.settings)

    def scrub_ended(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from ._scrub import scrub_ended

        return scrub_ended(documents, self.settings, rename)

    @classmethod
    def recognises_ended(cls, document: Document) -> bool:
        return formats.may_hold_pods(document)

    @classmethod
    def advise(cls, request: Request, need: Need) -> Advice | None:
        from ._advice import advise

        return advise(request, need)

    @classmethod
    def recognises(cls, document: Document) -> bool:
        return formats.recognises(document)

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        return formats.misfit(document)

    @classmethod
    def detect(cls) -> dict[str, str] | None:
        kubeconfig = next((path for path in _CONTROL_PLANE_KUBECONFIGS if os.access(path, os.R_OK)), None)
        return {"kubeconfig": kubeconfig} if kubeconfig and shutil.which("kubectl", path=search_path()) else None
