"""Who is due a digest now."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from mosaic._digest.addresses import Addresses, NoAddressError
from mosaic._digest.habits import Waste
from mosaic._told.record import Habit, Telling, read_all, read_told
from mosaic.analysis._people import People, without_domain
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.units import format_duration, format_local_time, format_number

UNSURE = "its delivery was cut short, so it may not have arrived; it is not sent again"


class Due(NamedTuple):
    """One mail. Accounts that share an address share it, so that nobody gets two."""

    accounts: list[Waste]
    address: str
    """Empty if it is not known; `fault` then says why."""
    fault: str = ""

    @property
    def names(self) -> str:
        return ", ".join(each.person.name for each in self.accounts)

    def habits(self, most: int) -> list[Habit]:
        return sorted((habit for each in self.accounts for habit in each.habits), key=lambda each: -each.cost)[:most]


class Skipped(NamedTuple):
    waste: Waste
    why: str
    failure: bool = False


class Plan(NamedTuple):
    due: list[Due]
    skipped: list[Skipped]


def make_plan(config: Config, people: People, waste: Iterable[Waste], trials: Mapping[str, float], now: float) -> Plan:
    """Sort people into those who get a mail and those who do not. Raises MosaicError.

    `trials` has when each person's digest last went to the admins.
    """
    settings, addresses = config.digest, Addresses(config.digest)
    of_person, of_address = _lately(config, people, now)
    skipped, due = [], dict[object, Due]()
    for each in waste:
        try:
            address, fault = addresses.of(each.person, each.full_name), ""
        except NoAddressError as error:
            address, fault = "", str(error)
        last = of_person.get(each.person.key) or of_address.get(address.casefold())
        if _is_exempt(config, each):
            skipped.append(Skipped(each, "exempt"))
        elif not each.cost or each.cost < settings.threshold:
            cost, least = format_number(each.cost, 1), format_number(settings.threshold)
            skipped.append(Skipped(each, f"their habits cost {cost} core-hours, and `threshold` is {least}"))
        elif last and not last.confirmed:
            skipped.append(Skipped(each, f"on {format_local_time(last.time)} {UNSURE}", failure=True))
        elif last:
            gap = format_duration(settings.gap)
            skipped.append(Skipped(each, f"told on {format_local_time(last.time)}, and `gap` is {gap}"))
        elif abs(now - trials.get(each.person.key, 0)) < settings.gap:
            skipped.append(Skipped(each, "the admins have had theirs in this trial"))
        elif errors := list(_record_errors(config, each)):
            skipped.append(Skipped(each, errors[0], failure=True))
        else:
            due.setdefault(address.casefold() or each.person, Due([], address, fault)).accounts.append(each)
    return Plan(list(due.values()), skipped)


def _lately(config: Config, people: People, now: float) -> tuple[dict[str, Telling], dict[str, Telling]]:
    """Return the tellings within the gap, by person and by address. One that lies ahead of the clock counts too."""
    of_person, of_address = {}, {}
    for told in read_all(config).told:
        for each in told.tellings:
            if abs(now - each.time) < config.digest.gap:
                of_person[people.of(told.user).key] = each
                if each.address:
                    of_address[each.address.casefold()] = each
    return of_person, of_address


def _record_errors(config: Config, waste: Waste) -> Iterator[str]:
    """Without their record, nobody knows whether they have had one."""
    try:
        read_told(config, waste.person.key)
    except StoreError as error:
        yield str(error)


def _is_exempt(config: Config, waste: Waste) -> bool:
    names: Sequence[str] = (*waste.person, waste.full_name, without_domain(waste.full_name, config.strip_domains))
    return any(fnmatchcase(name, pattern) for name in names for pattern in config.digest.exempt)
