"""Where the program keeps its files. MCSTUDIO_HOME moves all of them."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("MCSTUDIO_HOME") or platformdirs.user_data_dir("mcstudio", appauthor=False))


def plugin_folder() -> Path:
    return data_folder() / "plugins"


def plugin_folders() -> list[Path]:
    extra = os.environ.get("MCSTUDIO_PLUGIN_PATH", "").split(os.pathsep)
    return [plugin_folder(), *(Path(folder) for folder in extra if folder)]
