"""What some simulated users did in the last week: bad habits, and innocent things that look like them."""

from msgspec import Struct, structs

from mosaic.collector._ended import JobOutcome
from mosaic.demo.habits import Habit, Span

_HOUR = 3600
_DAY = 86400


class Spell(Struct, frozen=True):
    """Jobs that were submitted together, and ended alike."""

    jobs: int
    days_ago: float
    seconds: Span
    outcome: JobOutcome = "completed"
    exit_code: int | None = 0
    limit: int | None = None
    """Their time limit, if it is not their habit's."""
    memory: int = 0
    """MiB for each core, if it is not their habit's."""


class Story(Struct, frozen=True):
    """One user's jobs of one name. Its habit's fault is the finding that it deserves."""

    kind: str
    """Of the cluster that it happens on."""
    habit: Habit
    spells: tuple[Spell, ...]
    measured: bool = True
    away: bool = False
    """Its user has no job now."""


def _timeouts(jobs: int, days_ago: float, hours: int) -> Spell:
    return Spell(jobs, days_ago, (hours * _HOUR, hours * _HOUR + 25), "timeout", None, hours * _HOUR)


def _kills(jobs: int, days_ago: float) -> Spell:
    return Spell(jobs, days_ago, (1.5 * _HOUR, 3 * _HOUR), "out_of_memory", None)


_MINUTES, _SECONDS, _HOURS = (200, 500), (4, 14), (2 * _HOUR, 4 * _HOUR)
_ONE_OF_16 = (0.055, 0.062)
_FULL = (0.75, 0.9)

STORIES = (
    Story(
        "slurm",
        Habit("equilibrate", "chemistry", 16, 12, fault="repeated_timeouts"),
        (_timeouts(8, 5, 12), _timeouts(6, 2, 12), Spell(3, 2, (10 * _HOUR, 11.5 * _HOUR), limit=12 * _HOUR)),
        away=True,
    ),
    Story(
        "htcondor",
        Habit("scaffold", "genomics", 8, 4, resident=_FULL, fault="repeated_memory_kills"),
        (_kills(22, 4), _kills(18, 1), Spell(30, 1, _HOURS)),
    ),
    Story(
        "slurm",
        Habit("couple-models", "climate", 16, 4, fault="failed_jobs"),
        (
            Spell(12, 6, _HOURS, "failed", 139),
            Spell(14, 3, _HOURS, "failed", 139),
            Spell(9, 0.5, _HOURS, "failed", 139),
        ),
    ),
    Story(
        "htcondor",
        Habit("checksum", "linguistics", 1, 1, efficiency=(0.1, 0.3), fault="job_flood"),
        (Spell(900, 3, _SECONDS), Spell(1100, 0.3, _SECONDS)),
    ),
    Story(
        "slurm",
        Habit("plot-maps", "ecology", 16, 0.2, efficiency=_ONE_OF_16, fault="wasteful_short_jobs"),
        (Spell(240, 4, _MINUTES), Spell(300, 0.6, _MINUTES)),
    ),
    Story(
        "slurm",
        Habit("fit-spectra", "astronomy", 4, 1, fault="long_time_limit"),
        (Spell(40, 5, (1200, 2400), limit=3 * _DAY), Spell(60, 1, (1200, 2400), limit=3 * _DAY)),
    ),
    # Mended since.
    Story(
        "slurm",
        Habit("minimise", "materials", 8, 12),
        (_timeouts(10, 5, 4), Spell(10, 2, (5 * _HOUR, 6 * _HOUR), limit=8 * _HOUR)),
    ),
    Story(
        "htcondor",
        Habit("count-kmers", "genomics", 4, 4, resident=_FULL),
        (_kills(20, 5), Spell(20, 3, _HOURS, memory=4096)),
    ),
    Story("htcondor", Habit("resize", "vision", 1, 4), (Spell(400, 5, _SECONDS), Spell(4, 2, _HOURS))),
    # Never a fault.
    Story("slurm", Habit("unit-cells", "materials", 4, 0.2), (Spell(200, 1.5, _MINUTES),)),
    Story("slurm", Habit("convert", "physics", 16, 0.2), (Spell(120, 2.5, _MINUTES),), measured=False),
    Story(
        "slurm",
        Habit("tree-search", "ecology", 4, 48),
        (Spell(30, 3, (600, 3600), limit=2 * _DAY), Spell(1, 3, (30 * _HOUR, 31 * _HOUR), limit=2 * _DAY)),
    ),
    Story(
        "slurm",
        Habit("spin-up", "climate", 16, 4),
        (Spell(6, 4, _HOURS, "node_failure", None), Spell(8, 2, _HOURS, "cancelled", None)),
    ),
)


class Lesson(Struct, frozen=True):
    """A user who was told of one thread on many cores, and their jobs of the weeks before and since."""

    user: str
    before: Habit
    since: Habit
    days_ago: int


_SERIAL = Habit("fold-proteins", "genomics", 8, 6, efficiency=(0.11, 0.125))
_STILL_SERIAL = Habit("ray-trace", "astronomy", 4, 6, efficiency=(0.22, 0.25))
LESSONS = (
    Lesson("merlin", _SERIAL, structs.replace(_SERIAL, cores=1, efficiency=(0.86, 0.97)), 12),
    Lesson("dunnock", _STILL_SERIAL, _STILL_SERIAL, 9),
)

EATEN = Spell(45, 0, (0, 3), "failed", 1)
"""For each victim of the failing node."""
TYPO = Story("slurm", Habit("post-fit", "statistics", 1, 1), (structs.replace(EATEN, jobs=60, exit_code=127),))
"""One user's broken array, which all lands on one healthy node."""
