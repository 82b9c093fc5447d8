import re
import tomllib
from pathlib import Path

import pytest

from mcstudio import InputError
from mcstudio.study.job import prepare

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_whole_studies_are_valid(page):
    for text in re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if "estimator" in (study := tomllib.loads(text)):
            try:
                prepare(study)
            except InputError as error:
                assert "No such file" in error.message  # A reader's own data.
