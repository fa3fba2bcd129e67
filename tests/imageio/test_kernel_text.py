"""Kernels as people save and type them."""

import numpy as np
import pytest
from PIL import Image

KERNEL = [[0.5, -1, 2], [3, 0.25, -4]]

SAVED = [
    "0.5 -1 2\n3 0.25 -4",
    "\ufeff0.5\t-1\t2\r\n\r\n3\t0.25\t-4\r\n\r\n",
    "0.5,-1,2,\r3,0.25,-4,\r,,,\r",
    "sep=;\n0,5;-1;2\n3;0,25;-4\n",
    "0,5\t-1\t2\n3\t0,25\t-4\n",
    '"0,5","-1","2"\n"3","0,25","-4"\n',
    "Edge kernel, 2x3\na,b,c\n,0.5,-1,2\n,3,.25,-4\n",
    "Noyau à 6 poids\n1/2\u00a0\u22121 +2.\n3e0 1 / 4 \u20134\n",
    "# made by hand\n0.5 -1 2 // top\n/* then\n9 */ 3 0.25 -4 % bottom\n",
    "[[ 0.5 -1.\n   2. ]\n [ 3. 0.25\n  -4. ]]",
    "k = np.array([[0.5,-1,2],\n  [3,0.25,-4]], dtype=np.float32)",
    "K = [0.5 -1 2; 3 0.25 -4];",
    "float k[2][3] = {{0.5f, -1, 2}, {3, 0.25f, -4}};",
    "0.5 -1 2;\n3 0.25 -4;\n",
    "0.5,-1,2;3,0.25,-4",
    "1/4 * [2 -4 8; 12 1 -16]",
    "[2 -4 8\n 12 1 -16] / 4",
    "| a | b | c |\n|---|---|---|\n| 0.5 | -1 | 2 |\n| 3 | 0.25 | -4 |\n",
]


def weights(sfumato, kernel):
    """Convolving one bright pixel shows the kernel."""
    impulse = np.zeros((9, 9))
    impulse[0, 0] = 1
    options = ["--anchor", "0,0", "--border", "zero", "--method", "direct"]
    shown = sfumato.array(impulse, "convolve", f"--kernel={kernel}", *options)
    rows, columns = np.nonzero(shown)
    return shown[: rows.max() + 1, : columns.max() + 1].tolist()


@pytest.mark.parametrize("text", SAVED)
def test_saved(sfumato, text):
    (sfumato.folder / "k.txt").write_bytes(text.encode())
    assert weights(sfumato, "k.txt") == KERNEL


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_byte_order_marks(sfumato, encoding):
    text = "\ufeffGröße\r\n0,5;\u20131;\uff12\r\n3;0,25;-4\r\n"
    (sfumato.folder / "kernel").write_bytes(text.encode(encoding))
    assert weights(sfumato, "kernel") == KERNEL


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
def test_ascii_numbers_need_no_mark(sfumato, encoding):
    (sfumato.folder / "k.csv").write_bytes("Größe\r\n0,5;-1;2\r\n3;0,25;-4\r\n".encode(encoding))
    assert weights(sfumato, "k.csv") == KERNEL


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 2\n\u20133 4\n".encode("cp1252"), "save the file as UTF-8"),
        ("\u20131 \u20132\n3 4\n".encode("cp1252"), "line 1"),
        ("\u22121 \u22122\n3 4\n".encode("utf-16-le"), "line 1"),
        ("1 2\n".encode("utf-16")[:-1], "not valid UTF-16"),
    ],
)
def test_a_sign_is_never_lost(sfumato, content, cause):
    (sfumato.folder / "in.csv").write_bytes(content)
    assert cause in sfumato("convert", "in.csv", "out.npy", status=1).stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-1 0 1; -2 0 2", [[-1, 0, 1], [-2, 0, 2]]),
        ("1,2;3,4", [[1, 2], [3, 4]]),
        ("0,1;1,0", [[0, 1], [1, 0]]),
        ("0,1", [[0, 1]]),
        ("1;2;1", [[1], [2], [1]]),
        ("1/4, 1/2, 1/4", [[0.25, 0.5, 0.25]]),
        ("0,25 0,5 0,25", [[0.25, 0.5, 0.25]]),
        ("[[1,2],[3,4]]", [[1, 2], [3, 4]]),
        ("1/8", [[0.125]]),
    ],
)
def test_typed(sfumato, text, expected):
    assert weights(sfumato, text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 2 3\n\n4 5\n", ["line 3", "ragged"]),
        ("1 2 3\n4 five 6\n", ["line 2", "'five'"]),
        ("1 O 1\n0 1 0\n", ["line 1", "1 O 1"]),
        ("1,,3\n4,,6\n", ["line 1", "empty"]),
        ("1,2,#N/A\n4,5,#N/A\n", ["line 1", "#N/A"]),
        ("nan nan\n1 2\n", ["line 1", "'nan'"]),
        ("1 1/0\n", ["line 1", "finite"]),
        ("25% 50% 25%\n", ["line 1", "'25%'"]),
        ("1,2;3,4\n", ["line 1", "semicolons"]),
        ("0,25\n0,5\n0,25\n", ["line 1", "'0,25'"]),
        ("1,000 2,000\n", ["line 1", "thousands"]),
        ("0,5;1.000\n1;2\n", ["line 1", "decimal comma"]),
        ("1 (2) 1\n", ["line 1", "outside the brackets"]),
        ("[[1 2]\n[3 4]", ["not closed"]),
        ("# nothing\n", ["no rows"]),
        ("1 " * 4098, ["4097"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refused_with_line_and_cause(sfumato, text, words):
    (sfumato.folder / "k.txt").write_text(text)
    np.save(sfumato.folder / "in.npy", np.zeros((3, 3)))
    result = sfumato("convolve", "-k", "k.txt", "in.npy", "out.npy", status=None)
    assert result.returncode in (1, 2)
    assert all(word in result.stderr for word in ["k.txt", *words]), result.stderr


def test_arrays_and_pictures(sfumato):
    np.save(sfumato.folder / "k.npy", np.array([[-1, 2], [3, 4]], ">i8", order="F"))
    assert weights(sfumato, "k.npy") == [[-1, 2], [3, 4]]
    (sfumato.folder / "k.pgm").write_text("P2 2 1 255 7 9\n")
    assert weights(sfumato, "k.pgm") == [[7, 9]]
    Image.fromarray(np.array([[[9, 9, 9, 255], [10, 10, 10, 51]]], "u1")).save(
        sfumato.folder / "k.png"
    )
    assert weights(sfumato, "k.png") == [[9, 2]]
