"""The examples of docs/arrays.md, by the heading that they stand under."""

import re
from pathlib import Path

PAGE = (Path(__file__).resolve().parents[2] / "docs/arrays.md").read_text()
EXAMPLES = {
    section.partition("\n")[0]: "".join(re.findall(r"^```python\n(.*?)^```", section, re.M | re.S))
    for section in PAGE.split("\n## ")[1:]
}
