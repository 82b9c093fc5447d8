import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {
        "mcstudio",
        "mcstudio_plugins",
        "mcstudio_resources",
    }
    assert {"mcstudio/py.typed", "mcstudio_resources/style.qss", "mcstudio_resources/icons/app.svg"} <= set(
        names
    )
    manual = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.*")}
    assert {f"mcstudio_resources/{name}" for name in manual} <= set(names)
    code = (
        "import mcstudio.cli.main as cli, mcstudio_plugins, mcstudio_resources;"
        f"assert all({str(tmp_path)!r} in m.__file__ for m in (cli, mcstudio_plugins, mcstudio_resources));"
        "from mcstudio.gui.manual_pages import FOLDER, read_pages;"
        f"assert FOLDER.is_relative_to({str(tmp_path)!r});"
        "assert {'window', 'estimators/pi', '../CHANGELOG'} <= set(read_pages());"
        "cli.main(['run', 'pi-primer', '--json'])"
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert json.loads(printed)["samples"] == 50_000
