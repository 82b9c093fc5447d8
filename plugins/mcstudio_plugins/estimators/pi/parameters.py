"""What a study of pi can set."""

from typing import Annotated

import pydantic

from mcstudio.api import Parameters, parameter

MOST_TABLE_ROWS = 100


class PiParameters(Parameters):
    table_at: list[Annotated[int, pydantic.Field(ge=1, le=10**15)]] = parameter(
        [],
        label="Table at",
        help="Optional. Point counts, such as 100, 1000, at which to list the estimate and its error.",
        max_length=MOST_TABLE_ROWS,
    )
