import re
import shutil

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize("page", ["agent.md", "plans.md"])
def test_the_example_of_a_page_runs_and_its_assertions_hold(page):
    shutil.copytree(ROOT / "data" / "production", "data/production")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    assert "assert " in code
    exec(code, {})
