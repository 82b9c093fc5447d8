"""What the pilot settles for the whole run, and what the probes add up."""

from mcstudio.api import Array, Record, Tally
from mcstudio.stats.moments import Moments

#: The probes that go through the matrix together.
BLOCK = 16
#: Up to so many rows a matrix comes dense, LAPACK gives the reference, and plain probes are cheap enough.
SMALL = 1000


class Extent(Record, stored_as="spectrum.extent"):
    """A range that holds every eigenvalue, and the places in it that a quadrature rule could overlook."""

    low: float
    high: float
    #: A row for each jump or narrow peak: its formula's number, its two ends, its height, and 1 for a jump.
    features: Array


class Axis(Record, stored_as="spectrum.axis"):
    """Where the density is given, in x or in log10 x, and the sd of the normal kernel that smooths it."""

    first: float
    last: float
    bandwidth: float
    logarithmic: bool


class Deflation(Record, stored_as="spectrum.deflation"):
    """Directions that dominate a sum. They are summed once, and taken out of every probe."""

    #: Of the pilot's Lanczos vectors, a row for each step. The directions themselves are too large to store.
    coefficients: Array
    #: Whether those vectors were in single precision.
    single: bool
    #: Their part of each sum and of the density: the middle of its bracket, the width, and rounding's share.
    part: Array


class Pass(Record, stored_as="spectrum.pass"):
    """One Lanczos run from each probe."""

    #: It runs on (A + shift I)^-1, or on A itself if this is None.
    shift: float | None
    #: The formulas that it serves, by number. The density comes after the last.
    serves: tuple[int, ...]
    steps: int
    most_steps: int
    #: So many probes are run in single precision, whose rounding is small beside their sampling error.
    single_until: int
    #: See `trend`.
    trend: Array | None = None
    deflation: Deflation | None = None


class Plan(Record, stored_as="spectrum.plan"):
    extent: Extent
    axis: Axis
    passes: tuple[Pass, ...]
    #: Of the pilot's probes.
    seed: int
    #: A warning, if a formula is not finite just beyond the eigenvalues found, where others may lie.
    doubt: str = ""
    #: Whether rounding relative to the matrix's norm would spoil a sum, so that LAPACK's is no reference.
    graded: bool = False
    #: A row for each formula that the Cholesky factor sums: its number, the sum, and its bracket's width.
    factored: Array | None = None


class Probes(Tally, stored_as="spectrum.probes"):
    """A series for each formula, and then for each point of the density."""

    #: Of the middles of the probes' brackets.
    moments: Moments
    #: The sums of those brackets' widths, and of the parts that come from rounding.
    widths: Array
    rounding: Array
    #: Lanczos steps, summed over the probes, for each pass.
    steps: Array
