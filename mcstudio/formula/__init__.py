"""The one language of formulas and distributions. Text is parsed against a whitelist and never run."""

from mcstudio.formula.distribution import Distribution
from mcstudio.formula.expressions import Formula, Formulas, Reduction
from mcstudio.formula.families import FAMILIES, Family
from mcstudio.formula.fields import (
    BoundsField,
    ConditionField,
    DistributionField,
    FormulaField,
    FormulasField,
    constant,
)
from mcstudio.formula.machine import run_program
from mcstudio.formula.operations import FUNCTIONS, Signature
from mcstudio.formula.program import Program
from mcstudio.formula.syntax import Node
from mcstudio.formula.tokens import error_at

__all__ = [
    "FAMILIES",
    "FUNCTIONS",
    "BoundsField",
    "ConditionField",
    "Distribution",
    "DistributionField",
    "Family",
    "Formula",
    "FormulaField",
    "Formulas",
    "FormulasField",
    "Node",
    "Program",
    "Reduction",
    "Signature",
    "constant",
    "error_at",
    "run_program",
]
