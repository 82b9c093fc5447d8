"""Sets up .venv in this checkout, when that is needed, and then does one thing.

python3 dev.py                 open the window
python3 dev.py run pi          any other mcstudio command
python3 dev.py test [ARGS]     run the tests; ARGS go to pytest
python3 dev.py lint            run ruff, mypy and import-linter
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LINTERS = (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"])


def call(program: str, *arguments: str, folder: "Path | None" = ROOT) -> int:
    with subprocess.Popen([str(PROGRAMS / program), *arguments], cwd=folder) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:  # The program gets it too, and may have a result to print.
                continue


def install(extras: str) -> None:
    stamp = ENVIRONMENT / f"installed{extras}"
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing MC Studio into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if call("python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(digest)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"MC Studio needs Python 3.11 or newer; this is {sys.version.split()[0]}.")
    install("[dev]" if arguments[:1] in (["test"], ["lint"]) else "")
    if arguments[:1] == ["test"]:
        return call("python", "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:])
    if arguments[:1] == ["lint"]:
        return max([call(*linter) for linter in LINTERS])
    return call("mcstudio", *arguments, folder=None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
