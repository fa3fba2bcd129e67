"""Thousands separators in a table are refused as such, and what only resembles them is read."""

import pytest
from pictures import decode


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('a,b\n"1,234","2,345"\n"3,456",789\n', 2),
        ('5,6\n"1,234,567","2,345.5"\n', 2),
        ("1.234,5;2.345,0\n3,5;4,5\n", 1),
        ("7;8\n1.234.567;2\n", 2),
        ("1 234;2 345\n3 456;4 567\n", 1),
        ("1 234\t2 345\n3 456\t4 567\n", 1),
        ("1\u202f234\n2\u202f345\n", 1),
        ("1'234,2'345\n3'456,4'567\n", 1),
        ("1,234.5\t2,345.5\n1.5\t2.5\n", 1),
        ("20;30\n1.200;4\n", 2),
        ("1,234,567;2\n3;4\n", 1),
        ("1,000,2,050\n3,000,4,500\n", 1),
        ("1,234,500\n600,700\n", 2),
        ("1,234 2,345\n3,456 4,567\n", 1),
    ],
)
def test_thousands_separators(sfumato, text, line):
    (sfumato.folder / "in.csv").write_text(text)
    message = sfumato("convert", "in.csv", "out.npy", status=1).stderr
    assert "thousands" in message and f"line {line}:" in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,234,567\n2,345,678\n", [[1, 234, 567], [2, 345, 678]]),
        ("1 234 567\n2 345 678\n", [[1, 234, 567], [2, 345, 678]]),
        ("255,010\n001,002\n", [[255, 10], [1, 2]]),
        ("1.234,5\n2.345,6\n", [[1.234, 5], [2.345, 6]]),
        ("1,234;2,345\n3,456;4,567\n", [[1.234, 2.345], [3.456, 4.567]]),
        ('"1,234","2,5"\n"3","4"\n', [[1.234, 2.5], [3, 4]]),
        ("1,050\t2,5\n3\t4\n", [[1.05, 2.5], [3, 4]]),
        ("1,050 200,5\n3 4\n", [[1.05, 200.5], [3, 4]]),
        ("1 200;\n3 400;\n", [[1, 200], [3, 400]]),
        ("Counts of the cells per 1,000,000\n\n1,2,3,4,5\n", [[1, 2, 3, 4, 5]]),
    ],
)
def test_no_thousands_separators(sfumato, text, expected):
    (sfumato.folder / "in.csv").write_text(text)
    assert decode(sfumato, "in.csv").tolist() == expected
