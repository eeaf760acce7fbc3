"""Beginning a history, and putting a sound one in the place of one that is damaged or gone."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from mosaic.files import private_folder
from mosaic.history import _losses
from mosaic.history._losses import Loss
from mosaic.history._salvage import salvage
from mosaic.history.database import NAME, Damaged, create, draft, set_aside


def begin(state: Path, now: float) -> Loss | None:
    """Make a history if there is none. Return the loss, if there had been one."""
    loss, begun = None, _losses.was_begun(private_folder(state))
    if begun and not (state / NAME).exists():
        _losses.note(state, loss := Loss(now, f"the history was begun again, as {state / NAME} was gone"))
    create(state)
    if not begun:
        _losses.note(state)
    return loss


def mend(state: Path, now: float, damage: Damaged, trial: Callable[[sqlite3.Connection], object]) -> Loss:
    """Set a damaged history aside, and go on with its sound rows, unless `trial` raises Damaged on them too."""
    with draft(state) as new:
        new.execute("SAVEPOINT empty")
        try:
            kept = salvage(state / NAME, new)
            new.execute("SAVEPOINT filled")
            trial(new)
            new.execute("ROLLBACK TO filled")
        except Damaged:
            new.execute("ROLLBACK TO empty")
            kept = "none of it could be used, so it was begun again"
        # Only when the new file is safely written may the old one go.
        new.execute("COMMIT")
        aside = set_aside(state)
        _losses.note(state, loss := Loss(now, f"the history was damaged ({damage}); {kept}", aside.name))
    return loss
