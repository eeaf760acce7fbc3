"""Output for a bug report. It keeps only what mosaic reads, so command lines, paths and comments are gone."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec import Raw
from msgspec.structs import astuple, replace

from mosaic import hosts
from mosaic.collector import Document, Rename, json_values, withheld_state

from . import _config, _job_text, _prometheus, _schema, _scontrol, _tables, _text
from ._kinds import Kind, sorted_out
from ._log import SlurmLog, joined
from ._outages import SLURM_USER, telling_words
from ._reasons import code_of
from ._records import Cluster
from ._step_rows import tables
from ._values import word

_COLUMNS = frozenset(
    (
        "jobid",
        "jobidraw",
        "state",
        "elapsed",
        "elapsedraw",
        "ntasks",
        "totalcpu",
        "maxrss",
        "maxvmsize",
        "nodelist",
        "tresusageintot",
    )
)
_LABELS = ("__name__", "jobid", "step", "task", "minor_number", "GPU_I_ID")
_LATE_FACTS = re.compile(
    r"^MinCPUsNode=\d+(?: MinMemory(?:CPU|Node)=[\d.]+[KMGT]?)?(?: MinTmpDiskNode=\w+)?|Features=\S*(?= DelayBoot=)"
    r"|OverSubscribe=[A-Z]+(?: Exclusive=[A-Z]+)? Contiguous=\d(?: Licenses=\S*)?|NtasksPerTRES=\d+|Switches=\d+"
    r"|(?:TresPer(?:Node|Job|Task|Socket)|(?:Cpus|Mem)PerTres)=(?:gres|gpu|cpu=)[\w:/=.,-]*"
)
_TAKEN = re.compile(r" AllocTRES=[\w:/=.,-]*")
_STATE_WORDS = {"down": "ERROR", "maintenance": "maintenance"}


class Names:
    """Replaces each kind of name, or leaves it where there is no `rename`."""

    def __init__(self, rename: Rename | None) -> None:
        self.renaming = rename is not None
        self._rename = rename

    def of(self, kind: str, name: str | None) -> str:
        return self._rename(kind, name) if self._rename and name and word(name) else name or ""

    def labels(self, names: str | None) -> str:
        return ",".join(self.of("label", name) for name in (names or "").split(","))

    def features(self, constraint: str | None) -> str:
        """Replace each name of a constraint, and keep its operators and counts."""
        parts = re.split(r"(\*\d+|[&|,()\[\]])", word(constraint))
        return "".join(part if n % 2 else self.of("label", part) for n, part in enumerate(parts)) or constraint or ""

    def access(self, allowed: str | None) -> str:
        return "ALL" if (allowed or "").upper() == "ALL" else self.labels(allowed)

    def host(self, name: str | None) -> str:
        if not (self.renaming and name and word(name)):
            return name or ""
        short = hosts.short_name(name)
        domain = name[len(short) + 1 :].lower()
        return self.of("host", short) + (f".{self.of('domain', domain)}" if domain else "")

    def hostlist(self, names: str | None) -> str:
        """Written out, because a job's nodes must stay in their order."""
        try:
            return ",".join(map(self.host, hosts.expand(names))) if self.renaming and names else names or ""
        except ValueError:
            return "["

    def note(self, reason: str | None) -> str:
        """Replace a node's reason, but for the words that decide its state and whether it is a fault."""
        if not (self.renaming and reason and word(reason)):
            return reason or ""
        kept = (_STATE_WORDS.get(withheld_state(reason)), telling_words(reason))
        return " ".join([*dict.fromkeys(filter(None, kept)), self.of("label", reason)])

    def author(self, user: str | None) -> str:
        """Replace who set a node's reason, unless that was Slurm itself."""
        return SLURM_USER if user == SLURM_USER else self.of("user", user)


def scrub(documents: Sequence[Document], rename: Rename | None) -> list[Document]:
    names, listed = Names(rename), Cluster()
    logs, documents = SlurmLog.split(documents)
    kinds = sorted_out(documents)
    log = joined(logs, [document for kind, document in kinds if kind == "steps"])
    for kind, document in kinds:
        if kind == "listing":
            _tables.read_listing(document, listed)
    scrubbers: dict[Kind, Callable[[Document], Iterator[str]]] = {
        "scontrol": lambda document: _scontrol_lines(document, listed, names),
        "json": lambda document: _replies(document, names),
        "listing": lambda document: _listing_lines(document, names),
        "steps": lambda document: _step_lines(document, names),
        "config": _config.lines,
        "prometheus": lambda document: _answers(document, names),
    }
    scrubbed = (
        Document(document.name, "".join(f"{line}\n" for line in scrubbers[kind](document)).encode())
        for kind, document in kinds
        if kind in scrubbers
    )
    # A warning quotes what a command or a server said, in which names cannot be found.
    log = replace(log, warnings=(), partial=()) if names.renaming else log
    return [*(document for document in scrubbed if document.data), *log.documents()]


def _scontrol_lines(document: Document, listed: Cluster, names: Names) -> Iterator[str]:
    yield from (line[0].decode().strip() for line in _text.NOTHING.finditer(document.head))
    for record in _text.records(document, listed.listing):
        if record.startswith("JobId"):
            yield _job_line(record, listed, names)
        elif record.startswith("NodeName"):
            reason = _scontrol.NODE_REASON.search(record)
            facts = _pairs(record.partition("CfgTRES=")[0][: reason.start() if reason else None], names)
            taken = _TAKEN.search(record)
            yield f"{facts}{taken[0] if taken and 'AllocTRES' not in facts else ''} CurrentWatts=0" + (
                _reason(reason, names) if reason else ""
            )
        else:
            cores = "".join(
                f" NodeName={names.host(node)} CoreIDs={ids}" for node, ids in _scontrol.RESERVED_CORES.findall(record)
            )
            yield _pairs(_scontrol.RESERVED_CORES.sub("", record), names) + cores


def _reason(found: re.Match[str], names: Names) -> str:
    text, user, when = found.groups()
    return f" Reason={names.note(text)}" + (f" [{names.author(user)}@{when}]" if when else "")


def _job_line(record: str, listed: Cluster, names: Names) -> str:
    try:
        ids, name, user, fields = astuple(_text.job_text(record, listed.listing))
    except ValueError:
        return f"{record.split()[0][:16]} WorkDir="
    # What follows is mostly free text, in which anything may look like a key.
    fields, key, rest = fields.partition("MinCPUsNode=")
    options = _pairs(" ".join(_LATE_FACTS.findall(key + rest)), names)
    shares = "".join(
        f" Nodes={names.hostlist(nodes)} CPU_IDs={cpus} Mem={memory} GRES={devices}"
        for nodes, cpus, memory, devices in _job_text.SHARE.findall(fields)
    )
    reason = _job_text.JOB_REASON.search(fields)
    owner, _, fields = fields.partition(" GroupId=")
    owner = f"UserId={names.of('user', user)}(0)" if names.renaming else owner
    facts = f"{owner} GroupId= {_pairs(_job_text.SHARE.sub('', fields), names)}"
    code = code_of(reason[1]).replace(" ", "_") if reason else ""
    return (
        f"{_pairs(ids, names)} JobName={names.of('job', name)} {facts} Reason={code or None}{shares} {options} WorkDir="
    )


def _pairs(text: str, names: Names) -> str:
    values = _text.fields(text)
    keys = dict.fromkeys(token.partition("=")[0] for token in text.split() if "=" in token)
    kept = (key for key in keys if key in _text.KEYS and key not in ("Reason", "WorkDir", "CurrentWatts"))
    return " ".join(f"{key}={_value(key, values[key], names)}" for key in kept)


def _value(key: str, value: str, names: Names) -> str:
    if key in ("NodeName", "NodeHostName", "NodeAddr", "BatchHost", "Nodes") or key.endswith("NodeList"):
        return names.hostlist(value)
    if key in ("Partition", "Partitions", "PartitionName", "QOS", "Reservation", "ReservationName"):
        return names.labels(value)
    if key in ("Features", "AvailableFeatures"):
        return names.features(value)
    if key in ("AllowGroups", "AllowAccounts", "DenyAccounts", "Licenses", "BurstBuffer"):
        return names.access(value)
    if key == "Owner":
        return names.of("user", value.partition("(")[0])
    return names.of("group", value) if key == "Account" else value


def _listing_lines(document: Document, names: Names) -> Iterator[str]:
    for line in document.data.decode().split("\n"):
        cells = line.strip().split("/", 7)
        if len(cells) == 8 and cells[0].isdigit():
            cells[3] = "0" if names.renaming else cells[3]
            yield "/".join([*cells[:6], names.hostlist(cells[6]), names.labels(cells[7])])
        elif len(cells) == 8 and cells[0].upper() == "JOBID":
            yield line


def _step_lines(document: Document, names: Names) -> Iterator[str]:
    header = ""
    for table in tables(document):
        if not isinstance(table, str):
            kept = {column: cells for column, cells in table.columns.items() if column in _COLUMNS}
            if "nodelist" in kept:
                kept["nodelist"] = list(map(names.hostlist, kept["nodelist"]))
            if header != (header := "|".join(kept)):
                yield header
            yield from map("|".join, zip(*kept.values(), strict=True))
        elif unread := _tables.UNREAD.match(table):
            cause = _tables.REFUSED.search(table)
            yield f"sstat: error: StepId={unread[1]}.{unread[2]}: {cause[0] if cause else 'not read'}"
        elif stepless := _tables.STEPLESS.match(table):
            yield stepless[0]


def _replies(document: Document, names: Names) -> Iterator[str]:
    for reply in json_values(document, _schema.Reply):
        about = reply.meta and reply.meta.slurm
        yield _formatted(
            _schema.Reply(
                nodes=_records(reply.nodes, _node, names),
                jobs=_records(reply.jobs, _job, names),
                partitions=_records(reply.partitions, _partition, names),
                reservations=_records(reply.reservations, _reservation, names),
                last_update=reply.last_update,
                meta=_schema.About(replace(about, cluster=names.labels(about.cluster))) if about else None,
                errors=[
                    _schema.Error(error=names.note(error.description or error.error)) for error in reply.errors or ()
                ],
            )
        )


def _formatted(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=1).decode()


def _records(records: list[Raw] | None, clean: Callable[[Raw, Names], object], names: Names) -> list[Raw] | None:
    if records is None:
        return None
    cleaned = []
    for record in records:
        try:
            cleaned.append(Raw(msgspec.json.encode(clean(record, names))))
        except (ValueError, RecursionError, msgspec.DecodeError):
            cleaned.append(Raw(b'"malformed %d"' % len(cleaned)))
    return cleaned


def _node(raw: Raw, names: Names) -> _schema.Node:
    node = msgspec.json.decode(raw, type=_schema.Node)
    return replace(
        node,
        name=names.host(node.name),
        hostname=names.host(node.hostname),
        address=names.host(node.address),
        reason=names.note(node.reason),
        reason_set_by_user=names.author(node.reason_set_by_user),
        owner=names.of("user", node.owner),
        partitions=[names.labels(name) for name in _schema.words(node.partitions)],
        features=[names.features(name) for name in _schema.words(node.features)],
    )


def _job(raw: Raw, names: Names) -> _schema.Job:
    job = msgspec.json.decode(raw, type=_schema.Job)
    labels = {key: names.labels(getattr(job, key)) for key in ("partition", "qos", "resv_name", "licenses")}
    return replace(
        job,
        name=names.of("job", job.name),
        user_name=names.of("user", job.user_name or str(_schema.number(job.user_id))),
        user_id=None,
        account=names.of("group", job.account),
        state_description=code_of(job.state_description or ""),
        batch_host=names.host(job.batch_host),
        nodes=names.hostlist(job.nodes),
        required_nodes=names.hostlist(",".join(_schema.words(job.required_nodes))),
        excluded_nodes=names.hostlist(",".join(_schema.words(job.excluded_nodes))),
        scheduled_nodes=names.hostlist(job.scheduled_nodes),
        features=names.features(job.features),
        burst_buffer=job.burst_buffer and "asked",
        job_resources=job.job_resources and _resources(job.job_resources, names),
        **labels,
    )


def _resources(resources: _schema.Resources, names: Names) -> _schema.Resources:
    def renamed(held: list[_schema.Held] | None) -> list[_schema.Held]:
        return [replace(each, name=names.host(each.name), nodename=names.host(each.nodename)) for each in held or ()]

    if isinstance(resources.nodes, _schema.Allocation):
        return _schema.Resources(_schema.Allocation(renamed(resources.nodes.allocation)))
    listed = resources.allocated_nodes
    if isinstance(listed, dict):
        return _schema.Resources(None, dict(zip(listed, renamed(list(listed.values())), strict=True)))
    return _schema.Resources(None, renamed(listed))


def _partition(raw: Raw, names: Names) -> _schema.Partition:
    partition = msgspec.json.decode(raw, type=_schema.Partition)
    accounts, groups = (
        each and _schema.Access(names.access(each.allowed), names.access(each.deny))
        for each in (partition.accounts, partition.groups)
    )
    return replace(partition, name=names.labels(partition.name), accounts=accounts, groups=groups)


def _reservation(raw: Raw, names: Names) -> _schema.Reservation:
    each = msgspec.json.decode(raw, type=_schema.Reservation)
    cores = each.core_specializations if isinstance(each.core_specializations, list) else []
    return replace(
        each,
        name=names.labels(each.name),
        node_list=names.hostlist(each.node_list),
        core_specializations=[replace(held, node=names.host(held.node)) for held in cores],
    )


def _answers(document: Document, names: Names) -> Iterator[str]:
    for answer in json_values(document, _prometheus.Answer):
        result = []
        for series in answer.data.result:
            labels = {key: value for key, value in series.metric.items() if key in _LABELS}
            labels |= {key: names.labels(series.metric[key]) for key in ("cluster",) if key in series.metric}
            labels |= {key: series.metric[key][:12] for key in ("uuid",) if key in series.metric}
            labels["instance"] = names.host(_prometheus.host_of(series.metric.get("instance", ""))) + ":0"
            result.append(replace(series, metric=labels))
        yield _formatted({"status": "success", "data": {"resultType": "vector", "result": result}})
