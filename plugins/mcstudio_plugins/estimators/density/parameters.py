"""What a study of `density` may set."""

from typing import Annotated, Literal

from mcstudio.api import Editor, Parameters, parameter
from mcstudio.formula import BoundsField, DistributionField, FormulaField

FOR_REJECTION = {"method": ["rejection"]}


class DensityParameters(Parameters):
    formula: FormulaField = parameter(help="The density. It need not integrate to 1.")
    bounds: BoundsField = parameter(help="The range of each variable. An end may be -inf or inf.")
    log_density: bool = parameter(
        False, label="Formula is the log", help="The formula is the density's logarithm."
    )
    method: Literal["metropolis", "rejection"] = parameter(
        "metropolis",
        help="metropolis: chains, for any density. rejection: independent draws under an envelope.",
    )
    ceiling: float | None = parameter(
        None, help="The formula never passes this times the envelope's density.", shown_when=FOR_REJECTION
    )
    envelope: Annotated[dict[str, DistributionField], Editor("distributions", names_from=("formula",))] = (
        parameter(
            {},
            help="What proposes each variable. Without one, it is uniform between its bounds, "
            "and its density counts as 1.",
            shown_when=FOR_REJECTION,
        )
    )
