"""Coordinates in which a tilted shape or a ridge lies along the axes: the formula's own linear combinations.

A bound is tight only where each variable appears once, and grids and climbs work axis by axis.
"""

import functools
import math
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Record
from mcstudio.formula import Node
from mcstudio.formula.language.operations import CONSTANTS, compute
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.squares import with_squares_completed
from mcstudio.toolkit.trees import build, linear_tree

#: Combinations are parallel, or dependent, if they differ by no more than this, relatively.
PARALLEL = 1e-11


class Frame(Record, stored_as="frame"):
    """The variables are `origin + axes @ u`, for coordinates u."""

    origin: Array
    axes: Array
    inverse: Array

    @property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.axes)[1])

    def variables(self, u: Array) -> Array:
        return np.asarray(self.origin[:, None] + self.axes @ u)

    def coordinates(self, x: Array) -> Array:
        return np.asarray(self.inverse @ (x - self.origin[:, None]))


class Reframed(NamedTuple):
    frame: Frame
    #: The tree in the coordinates, which keep the variables' names, and a box of them that holds the old one.
    root: Node
    box: Box

    @classmethod
    def of(cls, root: Node, box: Box) -> Self | None:
        """None if the tree has no combinations, or too many to be axes."""
        linear = _linear_forms(root, box.names)
        if (squares := with_squares_completed(root, linear, box.names)) is not root and (
            completed := cls._along(squares, _linear_forms(squares, box.names), box, True)
        ):
            return completed
        return cls._along(root, linear, box, False)

    @classmethod
    def _along(cls, root: Node, linear: dict[Node, Array], box: Box, is_peak: bool) -> Self | None:
        """A peak's own axes are worth having even if the plain variables appear beside them."""
        found = _directions(root, linear)
        tilted = [form for form in found if np.count_nonzero(form[:-1]) > 1]
        if not tilted or (len(tilted if is_peak else found) > box.dimension and len(tilted) != box.dimension):
            return None
        plain = [form for form in found if np.count_nonzero(form[:-1]) == 1]
        rows = _independent([*tilted, *plain, *np.eye(box.dimension, box.dimension + 1)], len(tilted))
        scales = np.abs(rows[:, :-1]).max(axis=0)
        axes = np.linalg.inv(rows[:, :-1] / scales) / scales[:, None]
        frame = Frame(-axes @ rows[:, -1], axes, rows[:, :-1].copy())
        with np.errstate(invalid="ignore"):
            ends = np.sort(
                np.nan_to_num(rows[:, :-1, None] * box.bounds, posinf=np.inf, neginf=-np.inf), axis=2
            )
        ends = ends.sum(axis=1) + rows[:, -1:]
        if not (ends[:, 0] < ends[:, 1]).all() or np.abs(ends[np.isfinite(ends)]).max(initial=0) > 1e99:
            return None
        outer = Box(dict(zip(box.names, map(tuple, ends), strict=True)), {}, box.dimension)
        return cls(frame, _substituted(root, linear, rows, frame, box.names), outer)


def landmarks(root: Node, names: tuple[str, ...]) -> list[Array]:
    """For each variable, where the tree's linear expressions in it alone are 0: centres, steps, kinks."""
    forms = np.reshape(list(_linear_forms(root, names).values()), (-1, len(names) + 1))
    forms = forms[np.count_nonzero(forms[:, :-1], axis=1) == 1]
    return [
        np.unique(-forms[used, -1] / column[used]) for column in forms[:, :-1].T for used in [column != 0]
    ]


@np.errstate(all="ignore")
def _linear_forms(root: Node, names: tuple[str, ...]) -> dict[Node, Array]:
    """For each node that is linear in the variables, its coefficients and then its constant."""
    units, forms = np.eye(len(names) + 1), dict[Node, Array]()
    for node in root.walk():
        if not all(operand in forms for operand in node.operands):
            continue
        operands = [forms[operand] for operand in node.operands]
        varies = [bool(form[:-1].any()) for form in operands]
        if node.kind == "name" and node.text in names:
            form = units[names.index(node.text)]
        elif not operands:
            form = units[-1] * (CONSTANTS[node.text] if node.kind == "name" else float(node.text))
            form[:-1] = 0
        elif not any(varies):
            form = np.append(units[-1, :-1], _folded(node, [each[-1] for each in operands]))
        elif node.text in ("+", "-", "negate"):
            form = np.asarray(compute(node.text, *operands))
        elif node.text in ("*", "/") and not varies[1]:
            form = np.asarray(compute(node.text, operands[0], operands[1][-1]))
        elif node.text == "*" and not varies[0]:
            form = operands[1] * operands[0][-1]
        else:
            continue
        if np.isfinite(form).all():
            forms[node] = form
    return forms


def _folded(node: Node, values: list[float]) -> float:
    many = len(values) > 2 and node.text in ("min", "max", "hypot")
    return float(
        functools.reduce(functools.partial(compute, node.text), values)
        if many
        else compute(node.text, *values)
    )


def _directions(root: Node, linear: dict[Node, Array]) -> list[Array]:
    """The distinct combinations that anything other than a sum is applied to, and the variables elsewhere."""
    found: list[Array] = []
    for node in root.walk():
        for operand in node.operands if node not in linear else ():
            if operand in linear and (form := linear[operand])[:-1].any():
                summed = node.text in ("+", "-", "where", "log of sum")
                for each in np.eye(len(form))[np.flatnonzero(form[:-1])] if summed else [form]:
                    found += [each] if all(_multiple(each, known) is None for known in found) else []
            if len(found) > 2 * len(next(iter(linear.values()), ())):
                return found
    return found


def _multiple(form: Array, of: Array) -> float | None:
    axis = np.flatnonzero(of[:-1])[0]
    times = float(form[axis] / of[axis])
    return times if times and (np.abs(form - times * of) <= PARALLEL * np.abs(form))[:-1].all() else None


def _independent(forms: list[Array], tilted: int) -> Array:
    """Each form that does not follow from those before it. The first, `tilted` ones set the axes' scales."""
    matrix = np.array(forms)[:, :-1]
    scales = np.abs(matrix[:tilted]).max(axis=0)
    matrix /= np.where(scales > 0, scales, 1)
    matrix /= np.abs(matrix).max(axis=1, keepdims=True)
    chosen, basis = [], np.empty((0, matrix.shape[1]))
    for form, row in zip(forms, matrix, strict=True):
        left = row - (basis @ row) @ basis
        if (size := np.linalg.norm(left)) > math.sqrt(PARALLEL):
            chosen.append(form)
            basis = np.vstack([basis, left / size])
    return np.array(chosen)


def _substituted(
    root: Node, linear: dict[Node, Array], rows: Array, frame: Frame, names: tuple[str, ...]
) -> Node:
    @functools.cache
    def in_coordinates(node: Node) -> Node:
        form = linear[node]
        for name, row in zip(names, rows, strict=True):
            if (times := _multiple(form, row)) is not None:
                return build("+", build("*", times, Node("name", name, 0)), float(form[-1] - times * row[-1]))
        return linear_tree(names, form[:-1] @ frame.axes, float(form[-1] + form[:-1] @ frame.origin))

    copies: dict[Node, Node] = {}
    for node in root.walk():
        if node not in linear:
            operands = (copies[each] if each in copies else in_coordinates(each) for each in node.operands)
            copies[node] = build(node.text, *operands) if node.operands else node
    return copies[root]
