"""Completes the square: a tilted quadratic becomes one square for each of its principal axes."""

import functools
from collections.abc import Mapping

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.trees import build, linear_tree

#: A curvature below this share of the largest may be only rounding error.
FLAT = 1e-14


def with_squares_completed(root: Node, linear: Mapping[Node, Array], names: tuple[str, ...]) -> Node:
    """`linear` has each linear node's coefficients and constant. It is `root` itself if nothing is gained."""
    copies: dict[Node, Node] = {}

    @functools.cache
    def completed(node: Node) -> Node:
        products, others = _summands(node, linear)
        if (tree := _squares(products, names)) is None:
            return copies[node]
        for times, other in others:
            tree = build("+", tree, build("*", times, copies[other]))
        return tree

    for node in root.walk():
        # A sum is taken whole, by whatever is applied to it.
        is_sum = node in linear or _scaled_operands(node, linear)
        operands = tuple(copies[each] if is_sum else completed(each) for each in node.operands)
        copies[node] = node if operands == node.operands else build(node.text, *operands)
    return completed(root)


def _scaled_operands(node: Node, linear: Mapping[Node, Array]) -> list[tuple[float, Node]]:
    """The multiples of its operands that a node is the sum of; none if it is no such sum."""
    fixed = [
        float(linear[each][-1]) if each in linear and not linear[each][:-1].any() else 0
        for each in node.operands
    ]
    match node.text, node.operands:
        case "+" | "-", [a, b]:
            return [(1, a), (1 if node.text == "+" else -1, b)]
        case "negate", [a]:
            return [(-1, a)]
        case "*" | "/", [a, _] if fixed[1]:
            return [(fixed[1] if node.text == "*" else 1 / fixed[1], a)]
        case "*", [_, b] if fixed[0]:
            return [(fixed[0], b)]
    return []


def _summands(
    root: Node, linear: Mapping[Node, Array]
) -> tuple[list[tuple[float, Array, Array]], list[tuple[float, Node]]]:
    """Multiples of products of two linear forms, and of anything else."""
    products, others, waiting = [], [], [(1.0, root)]
    while waiting:
        times, node = waiting.pop()
        forms = [linear[each] for each in node.operands if each in linear]
        if node in linear:
            products.append((times, linear[node], np.append(np.zeros(len(linear[node]) - 1), 1)))
        elif scaled := _scaled_operands(node, linear):
            waiting += [(times * own, operand) for own, operand in scaled]
        elif len(forms) == 2 and node.text == "*":
            products.append((times, forms[0], forms[1]))
        elif len(forms) == 2 and node.text in ("^", "pow") and forms[1][-1] == 2 and not forms[1][:-1].any():
            products.append((times, forms[0], forms[0]))
        else:
            others.append((times, node))
    return products, others


def _squares(products: list[tuple[float, Array, Array]], names: tuple[str, ...]) -> Node | None:
    """None unless the sum has a single tilted peak or trough, and is not yet in as few squares as can be."""
    if len(products) < 3:
        return None
    times, a, b = map(np.array, zip(*products, strict=True))
    varying = a[:, :-1].any(axis=1)
    used = np.flatnonzero((a[:, :-1].any(axis=0)) | b[:, :-1].any(axis=0))
    if (a == b)[varying].all() and varying.sum() <= len(used):
        return None
    with np.errstate(all="ignore"):
        half = (a[:, used].T * times) @ b[:, used]
        scales = np.sqrt(np.abs(half.diagonal()))
        matrix = (half + half.T) / 2 / np.outer(scales, scales)
    if not np.isfinite(matrix).all() or np.count_nonzero(matrix) == len(used):
        return None
    curvatures, axes = np.linalg.eigh(matrix)
    if (curvatures * np.sign(curvatures[0])).min() < FLAT * np.abs(curvatures).max():
        return None
    # The second step and the height come from the products as written, so a far centre loses no digits.
    centre = np.append(np.zeros(len(names)), 1)
    for _ in range(2):
        slope = (times * (b @ centre)) @ a + (times * (a @ centre)) @ b
        centre[used] -= axes @ (axes.T @ (slope[used] / scales) / curvatures) / scales / 2
    tree = build("+", 0, float(times @ ((a @ centre) * (b @ centre))))
    for curvature, axis in zip(curvatures.tolist(), axes.T * scales, strict=True):
        form = linear_tree([names[each] for each in used], axis, -float(axis @ centre[used]))
        tree = build("+", tree, build("*", curvature, build("^", form, 2)))
    return tree
