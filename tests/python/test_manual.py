"""The manual's examples run, and print what it says that they do."""

import re

import pytest
from conftest import ROOT, run_script

PAGE = (ROOT / "docs" / "python.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example(example):
    promised = re.findall(r"^print\(.*# (.*)$", example, re.MULTILINE)
    strict = "import warnings; warnings.simplefilter('error', poisson3d.SolverWarning)\n"
    assert promised and run_script(strict + example).splitlines() == promised


def test_there_are_examples():
    assert len(EXAMPLES) >= 4
