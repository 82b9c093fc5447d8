"""The one language of formulas and distributions. Text is parsed against a whitelist and never run."""

from mcstudio.formula.distributions.dependent import DependentDistribution, parse_input
from mcstudio.formula.distributions.distribution import Distribution
from mcstudio.formula.distributions.families import FAMILIES, Family, percentile_level
from mcstudio.formula.fields import (
    BoundsField,
    ConditionField,
    DistributionField,
    FormulaField,
    FormulasField,
    constant,
)
from mcstudio.formula.language.formulas import Formula, Formulas, Reduction
from mcstudio.formula.language.interpreter import run_program
from mcstudio.formula.language.operations import FUNCTIONS, Signature
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.program import Program
from mcstudio.formula.language.terms import Kind, Term
from mcstudio.formula.language.tokens import error_at

__all__ = [
    "FAMILIES",
    "FUNCTIONS",
    "BoundsField",
    "ConditionField",
    "DependentDistribution",
    "Distribution",
    "DistributionField",
    "Family",
    "Formula",
    "FormulaField",
    "Formulas",
    "FormulasField",
    "Kind",
    "Node",
    "Program",
    "Reduction",
    "Signature",
    "Term",
    "constant",
    "error_at",
    "parse_input",
    "percentile_level",
    "run_program",
]
