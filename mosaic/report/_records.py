"""A job's request, caveats and members as JSON objects. The model's own records encode by position."""

from msgspec import structs

from mosaic.model import Ask, Caveat, Member, Request


class NamedAsk(Ask, frozen=True, array_like=False, omit_defaults=False):
    pass


class NamedRequest(Request, frozen=True, array_like=False, omit_defaults=False):
    pass


class NamedCaveat(Caveat, frozen=True, array_like=False, omit_defaults=False):
    pass


class NamedMember(Member, frozen=True, array_like=False, omit_defaults=False):
    pass


def named_request(request: Request) -> NamedRequest:
    asks = tuple(NamedAsk(*structs.astuple(ask)) for ask in request.asks)
    return structs.replace(NamedRequest(*structs.astuple(request)), asks=asks)


def named_caveats(caveats: tuple[Caveat, ...]) -> tuple[NamedCaveat, ...]:
    return tuple(NamedCaveat(*structs.astuple(caveat)) for caveat in caveats)


def named_members(members: tuple[Member, ...]) -> tuple[NamedMember, ...]:
    return tuple(NamedMember(*structs.astuple(member)) for member in members)
