"""The settings of a Slurm source."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from mosaic.collector import Source
from mosaic.units import Duration

_Url = Annotated[str, Meta(pattern=r"^(https?://[^\s/@?#]+(/[^\s?#]*)?)?$")]


class SlurmSource(Source, frozen=True, kw_only=True):
    """A `[[source]]` of kind "slurm": one cluster."""

    prefix: Annotated[
        tuple[str, ...], Meta(description='What to put before every Slurm command, such as ["ssh", "head2"].')
    ] = ()
    bin: Annotated[Path | None, Meta(description="The folder of Slurm's commands, where they are not on PATH.")] = None
    conf: Annotated[Path | None, Meta(description="The cluster's slurm.conf, where it is not the default one.")] = None
    format: Annotated[
        Literal["auto", "json", "text"],
        Meta(description='How the commands list jobs. "auto" is JSON where the build has it and it is not too bulky.'),
    ] = "auto"
    timeout: Annotated[Duration, Meta(description="The longest wait for one list of nodes or jobs.")] = Duration(60)
    url: Annotated[_Url, Meta(description="The address of slurmrestd, to ask instead of the commands.")] = ""
    token_file: Annotated[Path | None, Meta(description="A file that holds the token for slurmrestd.")] = None
    token_env: Annotated[
        str, Meta(description="The environment variable that holds the token, where there is no `token_file`.")
    ] = "SLURM_JWT"
    sstat: Annotated[
        bool | None,
        Meta(description="Whether to measure jobs with sstat. Default: unless `url` or `prometheus` is set."),
    ] = None
    sstat_prefix: Annotated[
        tuple[str, ...], Meta(description='What to put before sstat alone, such as ["sudo", "-n"].')
    ] = ()
    sstat_budget: Annotated[
        Duration, Meta(description="How long one collection may spend measuring jobs. The rest wait for the next.")
    ] = Duration(120)
    sstat_timeout: Annotated[Duration, Meta(description="The longest wait for sstat or sacct.")] = Duration(15)
    sstat_at_once: Annotated[int, Meta(ge=1, le=64, description="How many calls of sstat may run side by side.")] = 4
    prometheus: Annotated[
        _Url, Meta(description="The address of a Prometheus that scrapes the Jobstats exporters, to measure jobs with.")
    ] = ""
    prometheus_cluster: Annotated[
        str, Meta(description="This cluster's `cluster` label, where that Prometheus holds several.")
    ] = ""
    prometheus_window: Annotated[
        Duration, Meta(description="The time over which Prometheus averages the use of each GPU.")
    ] = Duration(1800)
    backfill_partitions: Annotated[
        tuple[str, ...], Meta(description="Partitions whose jobs are opportunistic, and are drawn as backfill.")
    ] = ()
    backfill_qos: Annotated[
        tuple[str, ...], Meta(description="QOS names whose jobs are opportunistic, and are drawn as backfill.")
    ] = ()
