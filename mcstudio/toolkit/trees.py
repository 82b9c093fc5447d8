"""Builds formula trees, for the estimators that rewrite the user's formula."""

import functools
from collections.abc import Sequence

from mcstudio.api import Array
from mcstudio.formula import FUNCTIONS, Formula, Node, Program
from mcstudio.formula.language.parser import parse_expression

ONE = Node("number", "1.0", 0)


def build(operation: str, *operands: Node | float) -> Node:
    """An operator or a function, applied to trees and numbers."""
    trees = tuple(each if isinstance(each, Node) else number(each) for each in operands)
    return Node("call" if operation in FUNCTIONS else "operator", operation, 0, trees)


def filled(template: str, /, **trees: Node | float) -> Node:
    """A formula of our own, with trees or numbers in place of its names. It may use any operation."""
    copies: dict[Node, Node] = {}
    for node in parse_expression(template).walk():
        given = trees[node.text] if node.kind == "name" else node
        leaf = given if isinstance(given, Node) else number(given)
        copies[node] = build(node.text, *map(copies.__getitem__, node.operands)) if node.operands else leaf
    return copies[node]


def number(value: float) -> Node:
    return Node("number", repr(value), 0)


def linear_tree(names: Sequence[str], coefficients: Array, constant: float) -> Node:
    tree = number(constant)
    for name, times in zip(names, coefficients.tolist(), strict=True):
        tree = build("+", tree, build("*", times, Node("name", name, 0))) if times else tree
    return tree


def program_of(variables: Sequence[str], *roots: Node) -> Program:
    """A program with one output for each tree. The trees must come from formulas that were checked."""
    return _program(tuple(variables), roots)


def log_program(variables: Sequence[str], log: Node) -> Program:
    """For a logarithm of a size, with a second row for its sign, which is 1."""
    return program_of(variables, log, ONE)


@functools.lru_cache(maxsize=8)  # A pilot asks for the same one in several places.
def _program(variables: tuple[str, ...], roots: tuple[Node, ...]) -> Program:
    return Program(unchecked(roots), variables)


def unchecked(roots: Sequence[Node]) -> list[Formula]:
    """Formulas that serve only to be evaluated. Listing their names would take as long as compiling them."""
    return [Formula("", root, (), (), False) for root in roots]
