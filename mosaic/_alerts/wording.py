"""The text of an alert."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mosaic._alerts.news import News
from mosaic._problems import NODE_KINDS, Problem
from mosaic._problems.deliveries import Message, Told
from mosaic._problems.problem import cut, nodes_text
from mosaic.config import Config
from mosaic.hosts import natural_key
from mosaic.units import format_count, format_duration, format_local_time, format_number, printable

_MOST_ENTRIES = 12
_LONGEST_TITLE = 150
_LOOK_ALIKES = str.maketrans("@<>*`~|\\", "\uff20\u2039\u203a\u2217'\u223c\u2223\u29f5")
_MARKUP = re.compile(r"\](?=\()|&(?=#?\w+;)|\{(?=\{)|:(?=//)")
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")


def alert(config: Config, news: News, problems: Sequence[Problem], now: float) -> Message:
    """Return one message for all the news."""
    began, over = list(_began(config, news)), list(_over(news.over))
    critical = any(problem.severity == "critical" for _, problem in news.began)
    word, level = ("CRITICAL", "failure") if critical else ("WARNING", "warning") if began else ("RESOLVED", "success")
    headline, more = (began or over)[0][0], len(began or over) - 1
    title = cut(f"{config.title}: {word}: {headline}", _LONGEST_TITLE) + (f", and {more} more" if more else "")
    still = sum(not problem.acknowledged and problem.kind != "alerts" for problem in problems)
    state = f"{format_count(still, 'problem')} {'is' if still == 1 else 'are'} open" if still else "no problem is open"
    parts = [f"At {format_local_time(now)}, {state}.{_link(config)}"]
    parts += [_section(name, entries) for name, entries in (("Began", began), ("Resolved", over)) if entries]
    return Message(level, inert(title), "\n\n".join(parts))


def trial(config: Config, now: float) -> Message:
    """Return the message of `mosaic doctor --test-alerts`."""
    body = f"mosaic doctor sent this at {format_local_time(now)}. Alerts will come the same way.{_link(config)}"
    return Message("info", inert(f"{config.title}: a test of the alerts"), body)


def joined(messages: Sequence[Message], dropped: int) -> Message:
    """Return the messages that wait as one, newest first, since a chat service may cut off its end."""
    late = [f"Not delivered at the time:\n{each.title}\n{each.body}" for each in reversed(messages[:-1])]
    lost = [f"{format_count(dropped, 'earlier alert')} could not be kept."] * bool(dropped)
    return Message(messages[-1].level, messages[-1].title, "\n\n".join([messages[-1].body, *late, *lost]))


def inert(text: str) -> str:
    """Return text on one line that no mail or chat program takes for markup, a link or a mention.

    The services share no way of escaping, so their special characters give way to others that look alike.
    """
    return _EMPHASIS.sub("\uff3f", _MARKUP.sub(r"\g<0> ", printable(text).translate(_LOOK_ALIKES)))


def _began(config: Config, news: News) -> Iterator[tuple[str, str]]:
    groups: defaultdict[tuple[str, bool], list[Told]] = defaultdict(list)
    problems = {problem.id: problem for _, problem in news.began}
    settle = format_duration(config.alerts.settle)
    for told, problem in news.began:
        groups[problem.id, told.flapping].append(told)
    for (key, flapping), group in groups.items():
        problem = problems[key]
        since = f"{problem.severity.capitalize()}, since {format_local_time(group[0].began)}."
        if len(problem.nodes) > len(group):
            since = f"That makes {format_number(len(problem.nodes))} with this reason."
        by = f" Taken out by {problem.by}." * bool(problem.by)
        again = f" It has happened again, so it counts as resolved only after {settle} without it." * flapping
        yield _subject(group), f"{since}{by}{again} {problem.remedy}"


def _over(over: Sequence[Told]) -> Iterator[tuple[str, str]]:
    groups: defaultdict[tuple[object, ...], list[Told]] = defaultdict(list)
    for told in sorted(over, key=lambda told: (told.severity, told.kind, told.text, natural_key(told.node))):
        groups[told.kind, told.source, told.text].append(told)
    for group in groups.values():
        began, end = min(told.began for told in group), max(told.well_since or 0 for told in group)
        yield _subject(group), f"It lasted {format_duration(end - began)}, until {format_local_time(end)}."


def _subject(group: Sequence[Told]) -> str:
    first = group[0]
    if first.kind in NODE_KINDS:
        return nodes_text(first.kind, [told.node for told in group], first.text)
    return cut(first.text, 500)


def _section(name: str, entries: Sequence[tuple[str, str]]) -> str:
    lines = [f"- {inert(subject)}\n  {inert(details)}" for subject, details in entries[:_MOST_ENTRIES]]
    more = [f"- and {format_number(len(entries) - len(lines))} more"] * (len(entries) > len(lines))
    return "\n".join([f"{name}:", *lines, *more])


def _link(config: Config) -> str:
    return f" {printable(config.base_url.rstrip('/'))}/admin/nodes.html" if config.base_url else ""
