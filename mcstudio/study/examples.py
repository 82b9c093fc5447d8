"""The example studies that ship with the program."""

from pathlib import Path

import mcstudio_resources

FOLDER = Path(mcstudio_resources.__file__).parent / "examples"
#: The example that a new window opens on.
FIRST = "eigen-paper"


def paths() -> dict[str, Path]:
    return {
        path.stem: path
        for path in sorted(FOLDER.glob("*.toml"), key=lambda path: (path.stem != FIRST, path.stem))
    }


def thumbnail(name: str, *, dark: bool) -> Path:
    return FOLDER.parent / "thumbnails" / f"{name}-{'dark' if dark else 'light'}.png"
