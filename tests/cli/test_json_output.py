import json
import subprocess
import sys

import pytest

from tests.toys import normal_sampler

CHATTY = 'print("loaded")\n' + normal_sampler(
    "chatty", 'print("drawn"); return self.stream.generator.normal(size=count)'
)
RUN = ["eigen", "--set", "samplers.normal=chatty"]


@pytest.mark.parametrize("arguments", [["run", *RUN], ["compare", *RUN, "--repeats", 2]])
def test_what_a_plugin_prints_goes_to_standard_error(arguments, add_plugin, command, capsys):
    add_plugin("chatty", CHATTY)
    capsys.readouterr()
    outcome = command(*arguments, "--json")
    assert json.loads(outcome.out)["status"] == "finished"
    assert "drawn" in outcome.err


def test_so_does_what_it_writes_on_loading_at_exit_or_past_python(home):
    (home / "plugins").mkdir()
    (home / "plugins" / "chatty.py").write_text(
        CHATTY + 'import atexit, os\natexit.register(print, "gone")\nos.write(1, b"raw")\n'
    )
    done = subprocess.run(
        [sys.executable, "-m", "mcstudio", "plugins", "--json"], capture_output=True, text=True, check=True
    )
    assert "chatty" in json.dumps(json.loads(done.stdout))
    assert all(word in done.stderr for word in ("loaded", "gone", "raw"))
