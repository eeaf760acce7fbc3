"""Addresses from a file as people save it, or from a pattern."""

import csv
import gzip
from random import Random

import pytest

from mosaic import limits
from mosaic._digest.addresses import Addresses, AddressFile, NoAddressError
from mosaic.analysis._people import People
from mosaic.config._digest import DigestSettings, is_address
from mosaic.config.load import config_from
from mosaic.errors import ConfigError, MosaicError

BOTH = {"ada": "a.lovelace@example.org", "bob@cs.example.org": "o'neil+hpc@example.org"}
FORMS = [
    "{0} {1}\n{2} {3}",
    "# users\r\n\r\n  {0}\t\t{1}  # moved, twice\r\n{2}   {3}\r\n",
    "{0}: {1}\n{2}:{3}\n{0} = {1}\n",
    "{0},{1},\n,,\n{2}, {3}\n",
    "{0} Ada Lovelace <{1}>\n{2}\u00a0{3}\n",
    "{0} Ada Lovelace {1}\n{2} <{3}>\n",
    '"{0}","Lovelace, Ada","{1}"\n"{2}","","mailto:{3}"\n',
    "sep=;\nAccounts, December 2026\n\nName;E-Mail;Login;Sponsor\nAda L;{1};{0};x@example.org\nB;{3};{2};\n",
    "{1},{0}\n{2},{3}\n",
    "mailto:{1},{0}\n{2} Bob <mailto:{3}>\n",
    "mailto:{1} {0}\n{2}: mailto:{3}\n",
    "user,email\n{0},{1} # moved, twice\n# cy,c@example.org\n{2} {3}\n",
    'user,office,email\n{0},"Room ""1""\r\ncy",{1}\n{2},"\n",{3}\n',
    '# was,"eve\n{0} {1}\n# and fay",too\n{2} {3}\n',
    "| user | email |\n|---|---|\n| {0} | {1} |\n| {2} | {3} |\n",
]
PIECES = ["Ada", "Müller", " ", ",", ";", "\t", "|", ":", '"', "'", "\n", "no. #5", "boss@example.org"]


def written(folder, text, encoding="utf-8"):
    (folder / "people").write_bytes(text.encode(encoding))
    return folder / "people"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_usual_form_gives_the_same_addresses(tmp_path, form, encoding):
    file = AddressFile(written(tmp_path, form.format(*(word for pair in BOTH.items() for word in pair)), encoding))
    assert (file.addresses, file.faults) == (BOTH, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bob", "bob has no address"),
        ("bob bob.example.org", "which is not one address"),
        ("bob b@example.org c@example.org", "several addresses"),
        ("bob: b@example.org, c@example.org", "several addresses"),
        ("bob b@example.org; c@example.org", "several addresses"),
        ("bob b@example.org\nbob c@example.org", "another address further up"),
        pytest.param("bob" + " " * 4082 + "b@example.org", "which is not one address", id="cut"),
        ("bob,amailto:b@example.org", "which is not one address"),
        ("bob böb@example.org", "which is not one address"),
    ],
)
def test_a_faulty_line_is_named_and_costs_only_its_user_who_does_not_fall_back_on_the_pattern(tmp_path, line, cause):
    file = written(tmp_path, f"Ada a@example.org\n{line}\n")
    addresses, people = Addresses(DigestSettings(address="{user}@b.org", address_file=file)), People((), ())
    assert [addresses.of(people.of(name), name) for name in ("ada", "cy")] == ["a@example.org", "cy@b.org"]
    with pytest.raises(NoAddressError, match=f"people: line [23]: .*{cause}"):
        addresses.of(people.of("bob"), "bob")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("PK\3\4\24\0\6\0\10\0xl/", "is not text"),
        ("ada\nbob\n", "has no address"),
        ("a@example.org\n", "line 1"),
        ('user,office,email\nada,"Room 1\nFloor 2",\nbob,,\n', "line 2: ada has no address"),
        ("\n", "is empty"),
    ],
)
def test_a_file_that_is_something_else_is_refused(tmp_path, text, cause):
    with pytest.raises(MosaicError, match=cause):
        AddressFile(written(tmp_path, text))


def test_a_file_may_have_16_mib_also_when_unpacked(tmp_path):
    lines = "".join(f"user{n} user{n}@example.org\n" for n in range(20_000))
    text = lines.ljust(limits.SETTINGS_BYTES - len("\nz z@example.org"), "#") + "\nz z@example.org"
    assert (len(text), len(AddressFile(written(tmp_path, text)).addresses)) == (16 << 20, 20_001)
    (tmp_path / "packed").write_bytes(gzip.compress(f"{text}\n".encode(), 1))
    for path in (written(tmp_path, f"{text}\n"), tmp_path / "packed"):
        with pytest.raises(MosaicError, match="larger than the limit of 16 MiB"):
            AddressFile(path)


def test_lines_are_numbered_as_in_an_editor_and_a_file_of_comments_lists_nobody(tmp_path):
    file = AddressFile(written(tmp_path, 'user,office,email\nada,"Room 1\nFloor 2",a@example.org\nbob,,\n'))
    assert file.faults == {"bob": f"{tmp_path}/people: line 4: bob has no address"}
    assert AddressFile(written(tmp_path, "# nobody yet\n")).addresses == {}


@pytest.mark.parametrize(
    "seeds", [range(200), pytest.param(range(200, 20_000), marks=pytest.mark.long)], ids=["short", "long"]
)
def test_any_sheet_that_a_csv_writer_saves_gives_its_addresses(tmp_path, seeds):
    for seed in seeds:
        dice = Random(seed)
        people = {f"{dice.choice(['u', '00', 'é', 'a.b-'])}{n}": f"p{n}@example.org" for n in range(dice.randint(1, 5))}
        titles = dice.sample(["Login", "E-Mail", "Name", "Notes"], 4)
        with (tmp_path / "people").open("w", newline="", encoding=dice.choice(["utf-8", "utf-16"])) as file:
            quoting = dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            sheet = csv.DictWriter(file, titles, delimiter=dice.choice(",;\t"), quoting=quoting)
            sheet.writeheader()
            for user, address in people.items():
                name, notes = ("".join(dice.choices(PIECES, k=dice.randrange(6))) for _ in range(2))
                sheet.writerow({"Login": user, "E-Mail": address, "Name": name, "Notes": notes})
        found = AddressFile(tmp_path / "people")
        assert (found.addresses, found.faults) == (people, {}), seed


@pytest.mark.parametrize(
    "seeds", [range(300), pytest.param(range(300, 50_000), marks=pytest.mark.long)], ids=["short", "long"]
)
def test_a_damaged_file_gives_a_message_or_addresses_that_are_in_it(tmp_path, seeds):
    for seed in seeds:
        dice = Random(seed)
        text = dice.choice(FORMS).format(*(word for pair in BOTH.items() for word in pair))
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(text) + 1)
            piece = dice.choice([*PIECES, "", "\0", "\r", "\x0c", "\x85", "<", ">", "x" * 5000])
            text = text[:at] + piece + text[at + dice.randrange(4) :]
        try:
            found = AddressFile(written(tmp_path, text))
        except MosaicError as error:
            messages, addresses = [str(error)], []
        else:
            messages, addresses = found.faults.values(), found.addresses.values()
        assert all(line.startswith(f"{tmp_path}/people") and line.isprintable() for line in messages), seed
        assert all(is_address(each) and each in text.replace('"', "") for each in addresses), seed


def test_a_pattern_gives_one_plain_address_or_none():
    def address(pattern, name):
        return Addresses(DigestSettings(address=pattern)).of(People(["pool.org"], [name]).of(name), name)

    assert address("{user}@example.org", "ada@pool.org") == "ada@example.org"
    assert address("{login}@mail.{domain}", "ada@far.org") == "ada@mail.far.org"
    for name in ("ada@far.org", "a,b", "a b", "a\nBcc: b", "<a>", "system:serviceaccount", "=?utf-8?q?a?="):
        with pytest.raises(NoAddressError):
            address("{user}@example.org", name)


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        ({"smtp": "localhost:25"}, ["smtp", "sender", "admins", "address"]),
        (
            {"address": "hpc@example.org", "sender": "a@b\nBcc: c@d", "admins": "a@b, c@d"},
            ["sender", "admins", "address"],
        ),
        ({"address": "{user}@{site}", "port": 0, "login": "a"}, ["address", "port", "login"]),
        ({"login": "a", "password_file": "b"}, ["login"]),
    ],
)
def test_settings_that_cannot_work_are_all_named(tmp_path, table, keys):
    with pytest.raises(ConfigError) as error:
        config_from({"digest": table}, tmp_path)
    assert [line.partition(":")[0] for line in str(error.value).split("\n")] == [f"digest.{key}" for key in keys]
