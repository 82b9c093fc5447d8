"""What a study of a spectrum can set."""

from typing import Any

import pydantic

from mcstudio.api import LargeSymmetricMatrix, Parameters, parameter
from mcstudio.formula import Formula, Formulas, FormulasField


class SpectrumParameters(Parameters):
    matrix: LargeSymmetricMatrix = parameter(help="A real symmetric matrix, dense or sparse.")
    formulas: FormulasField | None = parameter(
        None,
        help="Lines in the eigenvalue x, such as logdet = log(x) or n = 1 < x < 2. Each is summed over all "
        "eigenvalues. Without any, the run gives only their density.",
    )

    @pydantic.field_validator("formulas", mode="before")
    @classmethod
    def _blank_is_none(cls, value: Any) -> Any:
        lines = value if isinstance(value, list | tuple) else [value]
        return None if all(isinstance(line, str) and not line.strip() for line in lines) else value

    @pydantic.field_validator("formulas")
    @classmethod
    def _in_x_alone(cls, formulas: Formulas | None) -> Formulas | None:
        for root in formulas.roots.values() if formulas else ():
            assert formulas is not None
            line = Formula.of(formulas.text, root)
            for name in line.variables:
                if name != "x" and name not in formulas.outputs:
                    raise line.error_at(name, f"Unknown name '{name}'. The eigenvalue is called x.")
        return formulas
