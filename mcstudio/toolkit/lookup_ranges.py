"""Finds lookup tables that trials run off the end of, where a table is held flat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mcstudio.api import Array, stated
from mcstudio.core.formatting import with_unit
from mcstudio.formula import Formulas, Node, Program
from mcstudio.formula.language.lookup import Lookup
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.trees import filled

NOTABLE_SHARE = 0.01
MOST_TABLES = 20


class LookupRanges:
    """An end that is flat already, or a lookup that `where` passes over, changes no output and is let be."""

    def __init__(self, formulas: Formulas, inputs: Inputs) -> None:
        self._formulas, self._inputs = formulas, inputs
        self._calls = [
            (inputs.lines.get(line, line), node, node.text)
            for line, root in formulas.roots.items()
            for node in root.walk()
            if isinstance(node.text, Lookup)
        ]
        self._known: tuple[int, list[str]] = 0, []

    def notes(self, trials: Array) -> list[str]:
        """From the first trials, one to a column. Those soon stop changing, so the last result is kept."""
        if self._calls and self._known[0] != (key := hash(trials.tobytes())):
            self._known = key, list(self._notes(np.ascontiguousarray(trials)))
        return self._known[1]

    def _notes(self, trials: Array) -> Iterator[str]:
        arguments = {f"lookup {at}": call.operands[0] for at, (_, call, _) in enumerate(self._calls)}
        places = self._values({**self._formulas.roots, **arguments}, list(arguments), trials)
        beyond = [
            (line, call, table)
            for (line, call, table), x in zip(self._calls, places, strict=True)
            if np.mean((x < table.points[0, 0]) | (x > table.points[-1, 0])) >= NOTABLE_SHARE
        ]
        outputs = self._formulas.outputs
        flat = self._values(self._formulas.roots, outputs, trials) if beyond else places
        named = set()  # A table whose entries vary is several calls.
        for line, call, table in beyond[:MOST_TABLES]:
            sloped = self._values(self._continued(call, table), outputs, trials)
            share = np.mean(((flat != sloped) & np.isfinite(flat)).any(axis=0))
            if share >= NOTABLE_SHARE and (line, call.position) not in named:
                named.add((line, call.position))
                low, high = (stated(float(f"{each:.10g}"), 0.0) for each in table.points[[0, -1], 0])
                yield (
                    f"The lookup table in {line} covers {low} to {with_unit(high, table.unit)}, but about "
                    f"{share:.0%} of trials lie outside that, and get the value at its end. "
                    "Extend the table, with a repeated value if it is meant to stay flat."
                )

    def _values(self, roots: Mapping[str, Node], outputs: Sequence[str], trials: Array) -> Array:
        formulas = replace(self._formulas, roots=dict(roots), outputs=tuple(outputs))
        return Program(formulas, self._inputs.names, self._inputs.kinds).evaluate(trials)

    def _continued(self, call: Node, table: Lookup) -> dict[str, Node]:
        """The lines, with this table going on at the slopes of its ends."""
        xs, ys = table.points.T
        (low, high), (first, last) = xs[[0, -1]].tolist(), (np.diff(ys) / np.diff(xs))[[0, -1]].tolist()
        template = "y + first*min(x - low, 0) + last*max(x - high, 0)"
        copies = {
            call: filled(template, y=call, x=call.operands[0], low=low, high=high, first=first, last=last)
        }
        for root in self._formulas.roots.values():
            for node in root.walk():
                if node not in copies:
                    copies[node] = replace(node, operands=tuple(copies[each] for each in node.operands))
        return {name: copies[root] for name, root in self._formulas.roots.items()}
