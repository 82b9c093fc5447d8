import json
import shutil
from pathlib import Path

import pytest

from mcstudio.plugin_host import registry

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def pytest_generate_tests(metafunc):
    expected = {release: json.loads((release / "expected.json").read_text()) for release in RELEASES}
    for name, section in (("stored", "runs"), ("drawn", "draws")):
        if name in metafunc.fixturenames:
            cases = [(release, *item) for release in RELEASES for item in expected[release][section].items()]
            ids = [f"{release.name}-{key}" for release, key, _ in cases]
            metafunc.parametrize(name, cases, ids=ids, indirect=name == "stored")
    if "release" in metafunc.fixturenames:
        metafunc.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.fixture
def stored(request, tmp_path, add_plugin):
    """A copy of a released run, and what that release said of it."""
    release, name, expected = request.param
    if name.startswith("third-party"):
        add_plugin("third_party", "").write_bytes((release / "plugins" / "third_party.py").read_bytes())
        registry.reload()
    return shutil.copytree(release / "runs" / name, tmp_path / "run"), {**expected, "release": release.name}
