"""Making what a collector returns fit to be stored."""

from mosaic.errors import SourceError
from mosaic.store.entry import Picture, compress, decode, encode
from mosaic.store.validation import validate


def pack(picture: Picture) -> tuple[Picture, bytes]:
    """The picture as any reader will find it, and its stored form. It passes the checks that a reader makes."""
    try:
        data = encode(picture)
        validate(picture := decode(data))
    except ValueError as error:
        raise SourceError(f"its snapshot cannot be used: {error}") from None
    return picture, compress(data)
