"""Marks on squares, by the rules of the config and for backfill and glideins. Only admins see them."""

import base64
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from PIL import Image

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Ints
from mosaic.config import Badge
from mosaic.errors import ConfigError
from mosaic.model import STATES
from mosaic.site.drawing import to_png


class Mark(Struct, frozen=True):
    label: str
    letter: str
    icon: str = ""
    """A data: URL, since a canvas that has drawn a file from disk can no longer be read."""


class Badges(NamedTuple):
    marks: list[Mark]
    of_run: Ints
    """One more than an index into `marks`; 0 for none."""


def badges(cluster: Cluster) -> Badges:
    run, rules = cluster.run, cluster.config.badges
    marks = [*map(_mark, rules), Mark("backfill", "B"), Mark("glidein", "G")]
    matches = [np.append(_jobs_of(rule, cluster), False)[run.job] for rule in rules]
    matches.append(run.state == STATES.index("backfill"))
    matches.append((run.state == STATES.index("busy")) & cluster.node.glidein[run.node])
    return Badges(marks, np.select(matches, range(1, len(marks) + 1), 0))


def _jobs_of(rule: Badge, cluster: Cluster) -> Flags:
    def fits(text: str, pattern: str) -> bool:
        return not pattern or fnmatchcase(text.lower(), pattern.lower())

    def fits_user(user: str) -> bool:
        name, _, domain = user.partition("@")
        return (fits(name, rule.user) or fits(user, rule.user)) and fits(domain, rule.domain)

    return cluster.job.full_user.where(fits_user) & cluster.job.group.where(lambda group: fits(group, rule.group))


def _mark(rule: Badge) -> Mark:
    label = rule.label or " ".join(filter(None, (rule.user, rule.group, rule.domain)))
    return Mark(label, rule.letter, _icon(rule.icon) if rule.icon else "")


def _icon(path: Path) -> str:
    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP")) as file:
            image = file.convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise ConfigError(f"badge.icon: {path} cannot be read as an image: {error}") from None
    image.thumbnail((96, 96))
    return "data:image/png;base64," + base64.b64encode(to_png(image)).decode()
