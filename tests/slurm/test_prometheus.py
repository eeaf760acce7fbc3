"""Figures from Prometheus. The server is real; the exporter that it scrapes is simulated."""

import contextlib
import itertools
import json
import subprocess
import time

import pytest

from mosaic.collector import Deadline
from mosaic.units import Duration
from tests.slurm.outputs import NOW, collect, documents, job, jobs, node, nodes, parse, slurm
from tests.slurm.servers import serving
from tests.support.needs import free_port, need_program, wait_for

CPU = "cgroup_cpu_total_seconds"
TWO = node("cn1", allocated=4) + node("cn2", allocated=4, NodeHostName="rack2-7")
WIDE = job(on=[("cn[1-2]", "0-3")], cpus=8)


def series(name, value, host="cn1", **labels):
    return {"metric": {"__name__": name, "instance": f"{host}:9306", **labels}, "value": [NOW, str(value)]}


def answer(*result):
    return {"status": "success", "data": {"resultType": "vector", "result": list(result)}}


def exposition(started, ids):
    """Jobs that have worked at a steady rate since they started, with their steps, and another cluster's namesake."""

    def cpu(name, host, rate, more='cluster="here",step="",task=""'):
        return f'{CPU}{{instance="{host}:9306",jobid="{ids[name]}",{more}}} {rate * (time.time() - started[name])}'

    def gpu(metric, minor, value):
        return f'nvidia_gpu_{metric}{{instance="gpu01:9445",cluster="here",minor_number="{minor}"}} {value}'

    lines = [cpu("wide", "cn02.example.org", 0.9), cpu("wide", "cn03", 0.3), cpu("gpu", "gpu01", 2)]
    lines += [cpu("gpu", "gpu01", 1, 'cluster="here",step="batch",task=""')]
    lines += [cpu("sleeper", "cn04", 1, 'cluster="there",step="",task=""')]
    lines += [gpu("duty_cycle", minor, use) for minor, use in enumerate((90, 10, 0, 0))]
    lines += [f'cgroup_memory_shmem_bytes{{instance="gpu01:9306",jobid="{ids["gpu"]}",cluster="here"}} 2048']
    lines += [gpu("memory_used_bytes", 0, 3 << 30), gpu("memory_total_bytes", 0, 40 << 30)]
    lines += [f'cgroup_memory_rss_bytes{{instance="gpu01:9306",jobid="{ids["gpu"]}",cluster="here"}} 1024']
    return 200, {"Content-Type": "text/plain"}, "\n".join([*lines, ""]).encode()


@pytest.fixture
def prometheus(cluster, tmp_path):
    found = jobs(collect(sstat=False))
    started = {name: found[job].started for name, job in cluster.jobs.items()}
    with scraping(lambda request: exposition(started, cluster.jobs), tmp_path) as url:
        yield url


@contextlib.contextmanager
def scraping(respond, tmp_path):
    """Yields the address of a real Prometheus that scrapes what `respond` gives."""
    program = need_program("prometheus")
    with serving(respond) as exporter:
        target = {"targets": [exporter.removeprefix("http://")]}
        scrape = {"job_name": "jobstats", "honor_labels": True, "scrape_interval": "4s", "static_configs": [target]}
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
        address = f"127.0.0.1:{free_port()}"
        command = [
            program,
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        ]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
            try:
                yield f"http://{address}"
            finally:
                server.kill()


def test_all_figures_come_from_a_real_prometheus(cluster, prometheus):
    def measured():
        snapshot = collect(prometheus=prometheus, prometheus_cluster="here")
        found = jobs(snapshot)[cluster.jobs["gpu"]]
        return found.basis == "measured" and found.wall > 60 and snapshot

    snapshot = wait_for(measured, "Prometheus to scrape", pause=1)
    wide, gpu, sleeper = (jobs(snapshot)[cluster.jobs[name]] for name in ("wide", "gpu", "sleeper"))
    found = [wide.efficiency, *(part.efficiency for part in wide.parts), gpu.efficiency]
    assert found == pytest.approx([0.6, 0.9, 0.3, 0.5], abs=0.05)
    assert (gpu.gpu_use, gpu.gpu_memory, gpu.resident, sleeper.basis) == (0.5, 3 << 30, 3072, "estimated")
    assert [device.use for device in nodes(snapshot)["gpu01"].gpus] == [0.9, 0.1, 0, 0]
    assert "prometheus_cluster" in " ".join(collect(prometheus=prometheus).warnings)


def test_a_real_prometheus_averages_gpus_and_slices_over_the_window(cluster, tmp_path):
    scrapes = itertools.count()

    def busy_once(request):
        """Both devices work at the first scrape alone, while a third series, of the job before, ends there."""
        first, job = next(scrapes) == 0, cluster.jobs["gpu"]
        card, part = 'instance="gpu01",minor_number="0"', 'instance="gpu01",minor_number="1",uuid="MIG-a"'
        lines = [
            f'{CPU}{{instance="gpu01",jobid="{job}"}} 1',
            *(f"nvidia_gpu_jobId{{{at}}} {job}" for at in (card, part)),
        ]
        lines += [
            f"nvidia_gpu_duty_cycle{{{card}}} {40 * first}",
            f"nvidia_gpu_graphics_util_percent{{{part}}} {0.8 * first}",
        ]
        lines += [f'nvidia_gpu_duty_cycle{{{card},jobid="999"}} 100'] * first
        return 200, {"Content-Type": "text/plain"}, "\n".join([*lines, ""]).encode()

    def averaged():
        # The job is too young for this window, so it is read with a shorter one than it was fetched with.
        fetched = slurm(prometheus=url).fetch(None, Deadline(600))
        now, mean = (nodes(parse(*fetched, prometheus_window=Duration(each)))["gpu01"].gpus for each in (1e6, 1))
        return [gpu.use for gpu in now[:2]] == [0, 0] and mean

    with scraping(busy_once, tmp_path) as url:
        card, part, *_ = wait_for(averaged, "a second scrape", pause=0.5)
    assert (0 < card.use <= 0.2, part.use) == (True, pytest.approx(2 * card.use))


def test_a_dead_prometheus_costs_only_the_figures(cluster):
    collector = slurm(prometheus=f"http://127.0.0.1:{free_port()}")
    snapshot = collector.parse(collector.fetch(None, Deadline(600)), None)
    assert {each.basis for each in snapshot.jobs} == {"estimated"}
    assert ["Prometheus" in warning and "Connection refused" in warning for warning in snapshot.warnings] == [True]
    assert snapshot.partial == snapshot.warnings


def test_a_counter_is_set_against_the_age_at_which_it_was_scraped():
    (found,) = parse(
        node(), job(wall=100), answer(series(CPU, 50, jobid="1"), series("mosaic_delay_seconds", -50, jobid="1"))
    ).jobs
    assert (found.efficiency, found.cpu_wall, found.wall) == (1, 50, 100)


def test_a_node_without_an_exporter_is_left_unknown():
    snapshot = parse(TWO, WIDE, answer(series(CPU, 2000, "rack2-7", jobid="1")))
    assert (snapshot.jobs[0].efficiency, snapshot.jobs[0].cores_measured) == (0.5, 4)
    assert [each.runs[0].measured for each in snapshot.nodes] == [False, True]


def test_a_job_may_go_by_its_sluid():
    assert (
        parse(node(), job(SLUID="sEKNKTV3WPV500"), answer(series(CPU, 500, jobid="sEKNKTV3WPV500"))).jobs[0].cpu == 500
    )


@pytest.mark.parametrize(
    "labels",
    [[{"minor_number": "0"}, {"minor_number": "1"}], [{"minor_number": "0", "uuid": f"MIG-{at}"} for at in "ab"]],
)
def test_the_exporter_says_whose_a_gpu_is(labels):
    gpus = [
        series(f"nvidia_gpu_{name}", value, **labels[at])
        for at, pair in enumerate(((80, 2), (20, 1)))
        for name, value in zip(("duty_cycle", "jobId"), pair, strict=True)
    ]
    both = "".join(job(at + 1, [("cn1", str(at), f"gpu:1(IDX:{at})")]) for at in (0, 1))
    outputs = documents(node(Gres="gpu:2"), both, answer(*gpus, *(series(CPU, 5, jobid=each) for each in "12")))
    for snapshot in (parse(*outputs), parse(*slurm().scrub(outputs, lambda kind, name: f"{kind}-{name[::-1]}"))):
        assert [each.gpu_use for each in snapshot.jobs] == [gpu.use for gpu in snapshot.nodes[0].gpus] == [0.2, 0.8]
