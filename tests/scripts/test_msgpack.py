"""The pages' reader of MessagePack, against what msgspec writes."""

import json
import subprocess
from pathlib import Path

import pytest
from msgspec import msgpack

from tests.support.needs import need_program

MODULE = Path(__file__).parents[2] / "templates/js/msgpack.js"
TO_JSON = f"""
import {{ readFileSync }} from "node:fs";
import {{ fromMessagePack }} from "{MODULE.as_uri()}";
const value = fromMessagePack(new Uint8Array(readFileSync(0)).buffer);
const told = (each) => (typeof each === "number" && !Number.isFinite(each) ? "not finite" : each);
console.log(JSON.stringify(value, (_, each) => (each instanceof Uint8Array ? [...each] : told(each))));
"""
LENGTHS = (0, 15, 16, 31, 32, 255, 256, 65535, 65536)


def read(data):
    command = [need_program("node"), "--input-type=module", "--eval", TO_JSON]
    done = subprocess.run(command, input=data, capture_output=True)
    return done.stderr.decode() if done.returncode else json.loads(done.stdout)


def test_every_width_of_every_type_reads_as_it_was_written():
    edges = [sign * 2**bits + step for bits in (5, 7, 8, 15, 16, 31, 32, 52) for sign in (1, -1) for step in (-1, 0)]
    values = [None, True, False, 0, -1, *edges, 0.1, -1e300, "\ufeffZoë 日本 🙂", [[1, [None]], "after"]]
    values += [each for n in LENGTHS for each in ("x" * n, [7] * n, {f"k{key}": key for key in range(n)})]
    assert read(msgpack.encode(values)) == values
    assert read(msgpack.encode([b"\xff" * n for n in LENGTHS])) == [[255] * n for n in LENGTHS]
    assert read(bytes.fromhex("ca3fc00000")) == 1.5


def test_a_number_that_is_not_finite_is_unknown():
    assert read(msgpack.encode([float("nan"), float("inf"), -float("inf")])) == [None] * 3


@pytest.mark.parametrize(
    ("data", "error"), [(msgpack.encode(msgpack.Ext(1, b"a")), "unknown type 0xd4"), (b"\x92\x01", "RangeError")]
)
def test_what_cannot_be_read_is_an_error(data, error):
    assert error in read(data)
