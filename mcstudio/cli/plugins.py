"""mcstudio plugins"""

from typing import Any

import click

from mcstudio.api.samplers import KINDS
from mcstudio.cli import options
from mcstudio.cli.terminal import show, show_json, show_rows
from mcstudio.core import home
from mcstudio.core.errors import InputError, suggestion
from mcstudio.plugin_host import discovery, registry
from mcstudio.plugin_host.discovery import Plugin, key_of


@click.command()
@options.as_json
@click.option("--disable", multiple=True, metavar="PLUGIN", help="Switch a plugin off.")
@click.option("--enable", multiple=True, metavar="PLUGIN", help="Switch a plugin back on.")
def command(as_json: bool, disable: tuple[str, ...], enable: tuple[str, ...]) -> None:
    """List samplers and estimators, their origin, and load failures."""
    known = [source.name for source in discovery.sources()]
    for name in (*disable, *enable):
        if name not in known:
            raise InputError(f"There is no plugin called '{name}'. {suggestion(name, known)}")
        registry.set_enabled(name, name in enable)
    plugins = registry.reload().plugins
    if as_json:
        show_json({"plugins": [_json(plugin) for plugin in plugins]})
        return
    rows = [
        [
            key_of(component),
            plugin.source.name,
            plugin.source.origin,
            plugin.source.version,
            component.description,
        ]
        for plugin in plugins
        for component in plugin.components
    ]
    rows.sort(key=lambda row: ("estimator", *KINDS).index(row[0].partition("/")[0]))
    show_rows(["Component", "Plugin", "Origin", "Version", "Description"], rows)
    for plugin in plugins:
        described = f"{plugin.source.name} ({plugin.source.origin}, version {plugin.source.version})"
        if plugin.error:
            show(f"\nFailed to load: {described}\n{plugin.error}\n{plugin.traceback}".rstrip())
        elif not plugin.enabled:
            show(f"\nSwitched off: {described}")
    show(f"\nSingle-file plugins go in {home.plugin_folder()}")


def _json(plugin: Plugin) -> dict[str, Any]:
    return {
        "name": plugin.source.name,
        "origin": plugin.source.origin,
        "version": plugin.source.version,
        "enabled": plugin.enabled,
        "components": [
            {
                "kind": key_of(component).partition("/")[0],
                "name": component.name,
                "description": component.description,
                "approximate": getattr(component, "approximate", False),
            }
            for component in plugin.components
        ],
        "error": plugin.error or None,
        "traceback": plugin.traceback or None,
    }
