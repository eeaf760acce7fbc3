"""The test that every collector must pass. A plug-in imports it into its own tests."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import structs

from mosaic.collector import Collector, Document, json_body
from mosaic.collector.registry import collector_class
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic.model import Snapshot
from mosaic.ops.record import Aliases
from mosaic.store import Picture
from mosaic.store.packing import pack

__all__ = ["CollectorContract"]


class CollectorContract:
    """Tests, for pytest, of what mosaic relies on in a collector. Subclass it for each form of saved output:

    class TestTally(CollectorContract):
        kind = "tally"
        files = (Path("saved.json"),)
    """

    kind: ClassVar[str]
    """The name under which the collector is installed."""
    files: ClassVar[Sequence[Path]]
    """One collection's output. It should have running, pending and held jobs."""

    def test_the_snapshot_is_stored_unchanged(self) -> None:
        snapshot = self._parse(self._documents())
        assert snapshot.nodes, "the files give no nodes"
        assert pack(Picture(snapshot))[0].snapshot.warnings == snapshot.warnings, "it has impossible values"

    def test_the_order_of_documents_changes_nothing(self) -> None:
        documents = self._documents()
        for turn in range(len(documents)):
            self._assert_same((documents[turn:] + documents[:turn])[::-1])

    def test_the_names_of_documents_change_nothing(self) -> None:
        self._assert_same([Document("saved", document.data) for document in self._documents()])

    def test_repeated_documents_change_nothing(self) -> None:
        self._assert_same(self._documents() * 2)

    def test_cut_off_output_is_refused(self) -> None:
        """Cut-off JSON must raise SourceError. Lines of text may also give the records that are whole."""
        documents = self._documents()
        for place, document in enumerate(documents):
            for share in (0.3, 0.6, 0.9):
                data = document.data[: int(len(document.data) * share)].decode(errors="ignore").encode()
                try:
                    self._parse([*documents[:place], Document(document.name, data), *documents[place + 1 :]])
                except SourceError:
                    continue
                assert json_body(document) is None, f"{document.name} was accepted when cut to {len(data)} bytes"

    def test_a_short_queue_head_lists_pending_and_held_jobs_and_counts_all(self) -> None:
        whole, short = self._parse(self._documents()), self._parse(self._documents(), queue_head=1)
        assert (short.pending, short.held) == (whole.pending, whole.held), "`queue_head` changes the counts"
        listed = {job.state for job in short.jobs}
        assert "pending" in listed or not whole.pending, "no pending job is listed"
        assert "held" in listed or not whole.held, "no held job is listed"

    def test_scrubbed_output_gives_the_same_counts_and_no_user(self) -> None:
        """A collector without `scrub` passes."""
        collector, documents = self._collector(), self._documents()
        if type(collector).scrub is Collector.scrub:
            return
        whole, renamed = self._parse(documents), self._parse(collector.scrub(documents, Aliases()))
        for scrubbed in (self._parse(collector.scrub(documents, None)), renamed):
            assert _counts(scrubbed) == _counts(whole), f"{_counts(scrubbed)} is not {_counts(whole)}"
        kept = {job.user for job in whole.jobs if job.user} & {job.user for job in renamed.jobs}
        assert not kept, f"these users were not renamed: {kept}"

    def _collector(self, **settings: Any) -> Collector[Any]:
        found = collector_class(self.kind)
        return found(found.Settings(kind=self.kind, name=self.kind, files=tuple(self.files), **settings))

    def _documents(self) -> list[Document]:
        return read_saved(self.files, {self.kind: collector_class(self.kind)})[self.kind]

    def _parse(self, documents: Sequence[Document], **settings: Any) -> Snapshot:
        return self._collector(**settings).parse(documents, None)

    def _assert_same(self, documents: Sequence[Document]) -> None:
        expected, found = map(structs.asdict, (self._parse(self._documents()), self._parse(documents)))
        differing = [field for field in expected if found[field] != expected[field]]
        assert not differing, f"the snapshot's {', '.join(differing)} changed"


def _counts(snapshot: Snapshot) -> dict[str, float | None]:
    cores: Counter[str] = Counter()
    for node in snapshot.nodes:
        for run in node.runs:
            cores[f"{run.state} thousandths of a core"] += round(run.cores * 1000)
    jobs = Counter(f"{job.state} jobs" for job in snapshot.jobs)
    return {"nodes": len(snapshot.nodes), "pending": snapshot.pending, "held": snapshot.held, **cores, **jobs}
