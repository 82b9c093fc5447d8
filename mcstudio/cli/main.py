"""The `mcstudio` command. Each subcommand is imported only when it is used."""

import contextlib
import importlib
import io
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import click

from mcstudio.core.errors import InputError, RunError, suggestion

COMMANDS = (
    "run",
    "resume",
    "compare",
    "sweep",
    "report",
    "export",
    "fit",
    "runs",
    "examples",
    "plugins",
    "check",
    "new-plugin",
)
ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
#: Never closed: a plugin may still print from a worker's thread, or at exit, once a command has ended.
_until_exit = contextlib.ExitStack()


@click.command()
@click.argument("study", required=False, type=click.Path(dir_okay=False, path_type=Path))
def window(study: Path | None) -> None:
    """Open the window."""
    if study is not None and not study.exists():
        hint = "" if study.suffix else f" {suggestion(str(study), COMMANDS)}"
        raise InputError(f"There is no study file or command called '{study}'.{hint}")
    from mcstudio.gui.launch import launch

    launch(study)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        command: click.Command = importlib.import_module(f"mcstudio.cli.{cmd_name.replace('-', '_')}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in COMMANDS:
            return super().resolve_command(ctx, args)
        if len(args) > 1:
            ctx.fail(f"There is no command '{args[0]}'. {suggestion(args[0], COMMANDS)}")
        return "STUDY", window, args


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[STUDY | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="mcstudio", prog_name="MC Studio")
@click.pass_context
def mcstudio(context: click.Context) -> None:
    """A workbench for Monte Carlo simulation. Without a command, opens the window."""
    if context.invoked_subcommand is None:
        context.invoke(window)


@contextlib.contextmanager
def _ending_as_on_ctrl_c() -> Iterator[None]:
    """A request to end, as from a job scheduler or a closing terminal, still gets a last checkpoint."""
    with contextlib.ExitStack() as stack:
        for name in ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            # One that is being ignored, as under nohup, stays so.
            if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with _ending_as_on_ctrl_c(), contextlib.ExitStack() as own:
            diversions = _until_exit if arguments is None else own
            return mcstudio.main(arguments, "mcstudio", standalone_mode=False, obj=diversions) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (InputError, RunError, OSError) as error:
        from mcstudio.cli.terminal import say

        say(f"Error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
