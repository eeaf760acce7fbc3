"""The settings of a Kubernetes source."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from mosaic.collector import Source
from mosaic.units import Duration


class KubernetesSource(Source, frozen=True, kw_only=True):
    """One cluster. Its `attributes` are labels of pods."""

    kubeconfig: Annotated[Path | None, Meta(description="The kubeconfig file. Default: kubectl's own choice.")] = None
    context: Annotated[str, Meta(description="The context in that file. Default: its current one.")] = ""
    kubectl: Annotated[str, Meta(min_length=1, description="The program to run, by name or full path.")] = "kubectl"
    user_label: Annotated[
        str, Meta(description="The label that names a pod's user. Without it, the namespace stands for the user.")
    ] = ""
    partition_label: Annotated[
        str, Meta(description="The label by which nodes are grouped on the wall. Its values are published.")
    ] = ""
    timeout: Annotated[Duration, Meta(description="The longest wait for one page of a list.")] = Duration(30)
    page_size: Annotated[int, Meta(ge=1, le=100_000, description="How many nodes or pods to ask for at once.")] = 500
    suspended_jobs: Annotated[
        bool, Meta(description="Whether to list Jobs, so that the suspended ones count as waiting.")
    ] = True
    gpu_resources: Annotated[
        tuple[str, ...], Meta(description="More resources to count as GPUs; `*` and `?` work as in a shell.")
    ] = ()
    not_gpu_resources: Annotated[
        tuple[str, ...], Meta(description="Resources that are no GPU or other accelerator, whatever their names.")
    ] = ()
