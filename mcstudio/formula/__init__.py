"""The one language of formulas and distributions. Text is parsed against a whitelist and never run."""

from mcstudio.formula.distributions.dependent import DependentDistribution, parse_input
from mcstudio.formula.distributions.distribution import Distribution
from mcstudio.formula.distributions.families import FAMILIES, Family, percentile_level
from mcstudio.formula.fields import (
    BoundsField,
    ConditionField,
    DistributionField,
    DistributionWithUnitsField,
    FormulaField,
    FormulasField,
    FormulasWithUnitsField,
    constant,
)
from mcstudio.formula.language.formulas import Formula, Formulas, FormulasWithUnits, Reduction
from mcstudio.formula.language.interpreter import run_program
from mcstudio.formula.language.operations import FUNCTIONS, Signature
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.program import Program
from mcstudio.formula.language.terms import Kind, Term
from mcstudio.formula.language.tokens import error_at, written_name
from mcstudio.formula.units.reading import is_unit, unit_text

__all__ = [
    "FAMILIES",
    "FUNCTIONS",
    "BoundsField",
    "ConditionField",
    "DependentDistribution",
    "Distribution",
    "DistributionField",
    "DistributionWithUnitsField",
    "Family",
    "Formula",
    "FormulaField",
    "Formulas",
    "FormulasField",
    "FormulasWithUnits",
    "FormulasWithUnitsField",
    "Kind",
    "Node",
    "Program",
    "Reduction",
    "Signature",
    "Term",
    "constant",
    "error_at",
    "is_unit",
    "parse_input",
    "percentile_level",
    "run_program",
    "unit_text",
    "written_name",
]
