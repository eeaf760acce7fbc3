"""The tables of the history, as the steps that lead to them."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE sources (name TEXT PRIMARY KEY, collected REAL NOT NULL, time REAL)",
        """CREATE TABLE series (period TEXT NOT NULL, source TEXT NOT NULL, slot INTEGER NOT NULL, sums BLOB NOT NULL,
           UNIQUE (period, source, slot))""",
        "CREATE TABLE names (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (kind, name))",
        """CREATE TABLE usage (period TEXT NOT NULL, kind TEXT NOT NULL, slot INTEGER NOT NULL, sums BLOB NOT NULL,
           UNIQUE (period, kind, slot))""",
        "CREATE TABLE conditions (node TEXT PRIMARY KEY, state TEXT NOT NULL)",
        """CREATE TABLE changes (node TEXT NOT NULL, time REAL NOT NULL, was TEXT, state TEXT NOT NULL,
           note TEXT NOT NULL)""",
        "CREATE INDEX changes_by_node ON changes (node)",
    ),
    ("ALTER TABLE usage ADD COLUMN costs BLOB",),
    ("ALTER TABLE changes ADD COLUMN author TEXT NOT NULL DEFAULT ''",),
    ("ALTER TABLE series ADD COLUMN idle BLOB",),
)
"""A file's `user_version` is how many of these it has had. Add to the end, and never change one that was released.

Each must add a table or a column: only these tell the version of a file that was restored from an SQL dump.
"""
