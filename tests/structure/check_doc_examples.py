"""Fails unless each block of C in docs/c.md is part of a program in examples/, which tests run."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def words(text):
    return " ".join(text.split())


def main():
    examples = [words(path.read_text()) for path in (ROOT / "examples").glob("*.c")]
    blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c.md").read_text(), re.DOTALL)
    if not blocks:
        sys.exit("docs/c.md has no C")
    for block in blocks:
        if not any(words(block) in example for example in examples):
            sys.exit(f"this block of docs/c.md is in no example:\n{block}")


if __name__ == "__main__":
    main()
