"""The list of what is wrong, laid out for a person."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table

from mosaic._problems import Problem
from mosaic.show.layout import joined, section, since, text

_MOST = 20
_STYLES = {"critical": "bold red", "warning": "yellow", "acknowledged": "dim"}


def problem_list(problems: Sequence[Problem], now: float) -> RenderableType:
    """Return a section with the worst problems, or one line if there is none."""
    if not problems:
        return text("Nothing is known to be wrong.", "green")
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for each in problems[:_MOST]:
        level = "acknowledged" if each.acknowledged else each.severity
        source = each.source if each.source and each.source not in each.text else ""
        about = joined(f"Since {since(each.since, now)}", source and f"in {source}")
        more = text(f"{about}. {f'Acknowledged: {each.note}' if each.acknowledged else each.remedy}", "dim")
        word = text(level.upper() if level == "critical" else level, _STYLES[level])
        table.add_row(word, Group(text(each.text, "dim" * each.acknowledged), more))
    if len(problems) > _MOST:
        table.add_row("", text(f"and {len(problems) - _MOST:,} more; `mosaic show --json` lists all", "dim"))
    return section("Problems", table)
