"""Builds formula trees, for the estimators that rewrite the user's formula."""

from mcstudio.formula import FUNCTIONS, Node


def build(operation: str, *operands: Node | float) -> Node:
    """An operator or a function, applied to trees and numbers."""
    trees = tuple(each if isinstance(each, Node) else number(each) for each in operands)
    return Node("call" if operation in FUNCTIONS else "operator", operation, 0, trees)


def number(value: float) -> Node:
    return Node("number", repr(value), 0)
