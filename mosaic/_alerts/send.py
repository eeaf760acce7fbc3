"""Delivering alerts. An address holds secrets, so it reaches no log and no message."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from urllib.parse import unquote, unquote_plus

from mosaic._alerts import wording
from mosaic._alerts.news import news
from mosaic._problems import Problem
from mosaic._problems.deliveries import (
    Deliveries,
    Message,
    Outbox,
    address_key,
    address_label,
    read_deliveries,
    save_deliveries,
)
from mosaic._processes import Fork
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.store._records import DamagedError
from mosaic.store.locks import BusyError, state_lock
from mosaic.units import format_duration, printable

log = logging.getLogger(__name__)

_DEADLINE = 20
_MOST_WAITING = 20


def send_alerts(cluster: Cluster, problems: Sequence[Problem]) -> None:
    """Tell each address what is new, and whatever did not reach it before. No failure gets past here.

    What is new is stored first, so a full disk stops the alerts rather than repeating them at every run.
    """
    config = cluster.config
    if not config.alerts.urls:
        return
    try:
        with suppress(BusyError), state_lock(config.state, "alerting", wait=0):
            deliveries = _stored(config)
            _queue(cluster, problems, deliveries)
            save_deliveries(config, deliveries)
            if _empty_outboxes(config, deliveries, cluster.now):
                save_deliveries(config, deliveries)
    except StoreError as error:
        log.warning("no alert was sent: %s", error)


def send_tests(config: Config, now: float) -> Iterator[tuple[str, str | None]]:
    """Send a test to each address, and yield its label with why that failed; None if it did not."""
    urls = config.alerts.urls
    for number, failure in enumerate(_failures([(url, wording.trial(config, now)) for url in urls])):
        yield address_label(number, urls[number]), failure


def unusable_addresses(config: Config) -> Iterator[tuple[str, str]]:
    """Yield the label of each address that Apprise cannot use, with the cause. Nothing is sent."""
    for number, url in enumerate(config.alerts.urls):
        if failure := _failures([(url, None)])[0]:
            yield address_label(number, url), failure


def _stored(config: Config) -> Deliveries:
    try:
        return read_deliveries(config)
    except DamagedError as error:
        log.warning("%s", error)
        return Deliveries()


def _queue(cluster: Cluster, problems: Sequence[Problem], deliveries: Deliveries) -> None:
    """Put the news into every outbox. An address that is new to the config is told all that is open."""
    config, before = cluster.config, deliveries.outboxes
    since_last = news(cluster, problems, deliveries.told, deliveries.ended)
    deliveries.told, deliveries.ended, deliveries.outboxes = since_last.told, since_last.ended, {}
    for key in dict.fromkeys(map(address_key, config.alerts.urls)):
        box = deliveries.outboxes[key] = before.get(key) or Outbox()
        its_news = since_last if key in before else news(cluster, problems, {}, {})
        if its_news.began or its_news.over:
            box.messages.append(wording.alert(config, its_news, problems, cluster.now))
            box.dropped += len(box.messages[:-_MOST_WAITING])
            del box.messages[:-_MOST_WAITING]


def _empty_outboxes(config: Config, deliveries: Deliveries, now: float) -> bool:
    """Deliver to all addresses at once, and return whether there was anything to deliver."""
    boxes = {url: deliveries.outboxes[address_key(url)] for url in config.alerts.urls}
    messages = [(url, wording.joined(box.messages, box.dropped)) for url, box in boxes.items() if box.messages]
    for (url, _), error in zip(messages, _failures(messages), strict=True):
        box, label = boxes[url], address_label(config.alerts.urls.index(url), url)
        if error:
            box.error, box.failing_since = error, box.failing_since or now
            log.info("an alert did not reach %s: %s", label, error)
        else:
            deliveries.outboxes[address_key(url)] = Outbox()
            log.info("sent an alert to %s", label)
    return bool(messages)


def _failures(messages: Sequence[tuple[str, Message | None]]) -> list[str | None]:
    """Deliver each to its address, and return why it failed. Each has a process, which a deadline can end."""
    with ExitStack() as stack:
        forks = [stack.enter_context(Fork(partial(_deliver, *each), "mosaic alert", _DEADLINE)) for each in messages]
        return list(map(_failure, forks))


def _failure(fork: Fork[str | None]) -> str | None:
    try:
        return fork.result()
    except TimeoutError:
        return f"no answer in {format_duration(_DEADLINE)}"
    except Exception as error:  # its text may quote the address
        return f"the delivery failed with {type(error).__name__}"


def _deliver(url: str, message: Message | None) -> str | None:
    """Send the message, or without one only parse the address, and return why that failed."""
    logging.root.handlers = [logging.NullHandler()]
    import apprise

    service = apprise.Apprise.instantiate(url.strip(), apprise.AppriseAsset(app_id="mosaic", app_desc="mosaic"))
    if not service:
        return "Apprise cannot use this address; check its spelling against Apprise's manual"
    if not message:
        return None
    # A service that refuses a long message would refuse it at every run.
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    result = apprise.Apprise(service).notify(message.body, message.title, message.level, apprise.NotifyFormat.TEXT)
    causes = dict.fromkeys(entry.message for entry in result.logs() if entry.level in ("WARNING", "ERROR"))
    return None if result else _without(url, printable(" ".join(causes)))[:300] or "it was not accepted"


def _without(url: str, text: str) -> str:
    """Return the text without any word of the address, as any of them may be a token."""
    rest = url.partition("://")[2]
    words = set(re.findall(r"[^\W_]+", " ".join((rest, unquote(rest), unquote_plus(rest))))) - {"to", "from"}
    patterns = (word if len(word) > 5 else rf"\b{word}\b" for word in sorted(words, key=len, reverse=True))
    hidden = re.sub("|".join(patterns), "\0", text, flags=re.I) if words else text
    return re.sub(r"\0(?:[^\w\s]*\0)*", "...", hidden)
