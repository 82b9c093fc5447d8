"""What is known of the extreme eigenvalues, and whether the formulas are finite between them."""

import numpy as np

from mcstudio.api import Array, RunError
from mcstudio_plugins.estimators.spectrum import quadrature
from mcstudio_plugins.estimators.spectrum.enclosure import FAR_APART, Enclosure, neat
from mcstudio_plugins.estimators.spectrum.lanczos import Lanczos
from mcstudio_plugins.estimators.spectrum.plan import Extent
from mcstudio_plugins.estimators.spectrum.summands import Fault, Summands

#: An eigenvalue has a weight of about 1 in a probe. The mean of sixteen is almost never below this.
UNSEEN_WEIGHT = 0.01


class Ends:
    """The eigenvalues lie between `low` and `high`, and reach at least as far as `reached`."""

    def __init__(self, enclosure: Enclosure, summands: Summands, size: int, floor: float = 0) -> None:
        """A positive `floor` is a bound on the eigenvalues, which may be far below the matrix's rounding."""
        self._enclosure, self._floor = enclosure, floor
        self._summands, self._size, self._blur = summands, size, enclosure.blur
        self.low, self.high = max(enclosure.low, floor or -np.inf), enclosure.high
        self.reached = (np.inf, -np.inf)
        #: None while some formula is not finite between `low` and `high`.
        self.extent: Extent | None = None
        self.doubt = ""
        self._reach(*(end if floor else neat(end, self._blur) for end in enclosure.reached))

    def learn(self, run: Lanczos) -> None:
        operator, (alphas, betas) = run.operator, run.coefficients
        error = quadrature.node_error(alphas, betas) + 1e-300
        first, last = quadrature.ritz_range(alphas, betas)
        # Beyond the nodes, the Christoffel function bounds all the weight that is further out.
        distances = np.geomspace(error, max(last - first, error), 100)
        for node, outwards in ((first, -1), (last, 1)):
            is_low = (outwards < 0) == (operator.shift is None)
            if operator.shift is not None and not is_low:
                continue
            places = node + outwards * distances
            clear = quadrature.most_mass(alphas, betas, places).mean(axis=1) * self._size <= UNSEEN_WEIGHT
            reached, sign = operator.eigenvalue(node), -1 if is_low else 1
            blur = operator.blur_at(reached) + abs(operator.eigenvalue(node + outwards * error) - reached)
            bound = (
                operator.eigenvalue(places[clear.argmax()]) + sign * blur if clear.any() else sign * np.inf
            )
            if operator.dtype == np.float32 or self._floor:
                reached -= sign * blur
            else:
                # What rounding cannot tell from 0 or 1 is taken to be that, so that sqrt works and log fails.
                reached, bound = neat(reached, blur), neat(bound, 4 * blur) if clear.any() else bound
            if is_low:
                self.low = max(self.low, bound)
                self._reach(reached, -np.inf)
            else:
                self.high = min(self.high, bound)
                self._reach(np.inf, reached)
        self._survey()

    def note_semidefinite(self) -> None:
        self.low = max(self.low, 0.0)

    def note_indefinite(self) -> None:
        self._reach(-self._blur, -np.inf)
        self._survey()

    def assume_found(self) -> None:
        """Go on as if there were no eigenvalues beyond those reached, and say so."""
        fault = self._features(self.low, self.high)
        assert isinstance(fault, Fault)
        self.doubt = (
            f"{self._failure(fault)}, and an eigenvalue there could not be ruled out: those found run from "
            f"{self.reached[0]:.6g} to {self.reached[1]:.6g}. The sums hold only if there is none."
        )
        self.low, self.high = self.reached
        self._survey()

    def _reach(self, low: float, high: float) -> None:
        low, high = min(self.reached[0], low), max(self.reached[1], high)
        self.reached = min(max(low, self.low), self.high), max(min(high, self.high), self.low)

    def _survey(self) -> None:
        self.low = min(self.low, self.high)
        if self.extent is not None:
            features = self.extent.features
            features = features[(features[:, 2] >= self.low) & (features[:, 1] <= self.high)]
        elif isinstance(found := self._features(self.low, self.high), Fault):
            if isinstance(fault := self._features(*self.reached), Fault):
                raise RunError(f"{self._failure(fault)}{self._cause(fault)}")
            return
        else:
            features = found
        self.extent = Extent(float(self.low), float(self.high), features)

    def _features(self, low: float, high: float) -> Array | Fault:
        return self._summands.features(low, high, by_decades=self._floor > 0)

    def _failure(self, fault: Fault) -> str:
        state = "undefined" if fault.undefined else "infinite"
        return f"The formula for {self._summands.names[fault.formula]} is {state} at x = {fault.x:.6g}"

    def _cause(self, fault: Fault) -> str:
        (low, high), (_, x, undefined) = self.reached, fault
        distance = "x" if x == 0 else f"x - {x:.17g}"
        clear = 10 ** np.ceil(np.log10(1e5 * self._blur))
        advice = f"To leave out any eigenvalues there, write where(abs({distance}) > {clear:g}, ..., 0)."
        if x == 0 and 0 in (low, high):
            if not self._enclosure.is_graded(FAR_APART):
                return f", which is an eigenvalue to within rounding: the matrix is singular. {advice}"
            least, most = self._enclosure.diagonal
            return (
                f", and the matrix's range of scales is too wide to tell its lowest eigenvalues from 0: the "
                f"diagonal runs from {least:.3g} to {most:.3g}. Use smaller penalties or more even units, "
                "or remove the rows and columns that penalties fix."
            )
        reach = f"the eigenvalues reach at least from {low:.6g} to {high:.6g}."
        if not undefined and low < x < high:
            return (
                f", a pole between the ends of the spectrum: {reach} Sampling cannot rule out an eigenvalue "
                f"at the pole, or bound the terms of those near it. {advice}"
            )
        return f", and {reach}" + (" The matrix is not positive definite." if low < 0 and x <= 0 else "")
