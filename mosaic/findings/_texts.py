"""Writing the evidence, advice and submit line of many cases, once for each distinct text."""

import numpy as np
from numpy.typing import NDArray

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Ints
from mosaic.collector import Advice
from mosaic.findings._needs import Adviser, distinct_values
from mosaic.findings.cases import Cases
from mosaic.findings.wording import Text

Texts = NDArray[np.object_]


def texts(cluster: Cluster, cases: Cases, rows: Ints, source: Ints, adviser: Adviser) -> Texts:
    """Return a table with the evidence, advice and submit line for each of the rows."""
    changes, change = adviser.for_jobs(cases.needs, rows) if cases.needs else ([None], np.zeros(len(rows), np.int64))
    names = [cases.names.codes[rows]] if cases.names else []
    text, first = distinct_values([source, change, *names, *(fact[rows] for fact in cases.facts)])
    examples = zip(rows[first].tolist(), source[first].tolist(), change[first].tolist(), strict=True)
    written = [write(cluster, cases, row, number, changes[code]) for row, number, code in examples]
    table = np.array(written, object).reshape(-1, 3)[text]
    for remark in cases.remarks:
        some = np.flatnonzero(remark.which[rows])
        facts = [fact[rows[some]] for fact in remark.facts]
        text, first = distinct_values(facts)
        sentences = [f" {each}" for each in map(remark.write, *(fact[first].tolist() for fact in facts))]
        table[some, 0] += np.array(sentences, object)[text]
    if cases.second:
        some = np.flatnonzero(cases.second.which[rows] & ~table[:, 2].astype(bool))
        second = texts(cluster, cases.second, rows[some], source[some], adviser)
        table[some, 1] += " " + second[:, 1]
        table[some, 2] = second[:, 2]
    return table


def write(cluster: Cluster, cases: Cases, row: int, source: int, change: Advice | None) -> Text:
    """Return the text of one case, without its remarks."""
    more: dict[str, object] = {"change": change} if change else {}
    if cases.names:
        more["name"] = cases.names[row]
    return cases.write(cluster.sources[source].snapshot.words, *(float(fact[row]) for fact in cases.facts), **more)


def for_batch(cluster: Cluster, cases: Cases, row: int, adviser: Adviser) -> Text:
    """Return the text of one job's case, with advice that suits its whole batch."""
    source = int(cluster.job.source[row])
    text = write(cluster, cases, row, source, adviser.for_batch(cases.needs, row) if cases.needs else None)
    if cases.second and cases.second.which[row] and not text.submit:
        second = for_batch(cluster, cases.second, row, adviser)
        return Text(text.evidence, f"{text.advice} {second.advice}", second.submit)
    return text
