"""Arrays as rows of numbers, as scientists' programs and spreadsheets save them."""

import numpy as np
import pytest
from pictures import assert_same, decode, encode, noise

TABLE = np.array([[np.nan, np.nan, 1.5], [-2, -np.inf, 1e-9]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "nan,nan,1.5\n-2,-inf,1e-9"),
        ("a.CSV", "\ufeffx,y,z\r\nNaN,NaN,1.5\r\n-2,-Inf,1E-09\r\n\r\n"),
        ("a.csv", "#N/A;#N/A;1,5\n-2;-Infinity;1e-9\n"),
        ("a.csv", '"V1","V2","V3"\nNA,NA,"1.5"\n"-2",-Inf,1e-09\n'),
        ("a.tsv", "n/a\t-nan\t1.5\n-2\t-inf\t1e-9\n"),
        ("a.txt", "# heights\nnan nan 1.5e+00\n-2.0e+00 -inf 1.0e-09\n"),
    ],
)
def test_saved_tables(sfumato, name, text):
    (sfumato.folder / name).write_bytes(text.encode())
    assert_same(decode(sfumato, name), TABLE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2\n3,4,5\n", "line 2: ragged"),
        ("1,2,3\n4,,6\n", "line 2: a cell is empty; write nan"),
        ("1,2\n,\n3,4\n", "line 2: a cell is empty"),
        (",0,1\n0,7,8\n", "line 2: a cell is empty"),
        ("1,2\n3,four\n", "line 2: 'four' is not a number"),
        ("x,y\n", "no rows"),
    ],
)
def test_a_doubtful_table_is_refused(sfumato, text, words):
    (sfumato.folder / "a.csv").write_text(text)
    assert words in sfumato("convert", "a.csv", "b.npy", status=1).stderr


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "f8"])
def test_written_numbers_come_back(sfumato, dtype):
    samples = noise((3, 5000), dtype)
    path, notice = encode(sfumato, samples, "a.csv")
    assert notice == ""
    assert_same(np.loadtxt(path, delimiter=",").astype(dtype), samples)
    assert_same(decode(sfumato, path).astype(dtype), samples)


def test_written_numbers_are_short(sfumato):
    path, _ = encode(sfumato, TABLE, "a.csv")
    assert path.read_text() == "nan,nan,1.5\n-2,-inf,1e-09\n"
