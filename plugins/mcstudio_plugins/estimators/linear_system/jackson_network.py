"""A network of Jackson (1957) whose throughputs solve x = Ax + f: node j routes to i with chance A[i, j]."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Stream, kernel
from mcstudio_plugins.estimators.linear_system.alias_table import AliasTable, alias_table, choose
from mcstudio_plugins.estimators.linear_system.fixed_point import FixedPointSystem, series_sum

FEWEST_CUSTOMERS = 8
#: The average share of the time that a server is busy while customers are arriving.
LOAD = 0.7
MOST_UNIFORMS = 1 << 15
#: The places in `NetworkState.counters`.
CYCLE, TO_ARRIVE, BUSY = range(3)


class NetworkState(NamedTuple):
    """One network, whose arrays the kernel changes in place."""

    routes: AliasTable
    customers: int
    service_rate: float
    #: The cycle under way, the customers still to arrive in it, and the number of nodes that are busy.
    counters: NDArray[np.intp]
    #: The customers at each node, and the nodes that have any.
    queues: NDArray[np.intp]
    busy: NDArray[np.intp]


class JacksonNetwork:
    """A sample is one regeneration cycle: the empty network admits some customers and empties again.

    Each customer's every service is counted, so there is no warm-up to discard. Services per
    customer, times the rate of arrivals, are the throughputs.
    """

    #: No step is known to be common; see `RandomWalks.least_chance`.
    least_chance = 0.0

    def __init__(self, system: FixedPointSystem) -> None:
        _check_routing(system)
        self._system = system
        self._customers = max(system.size, FEWEST_CUSTOMERS)
        visits = series_sum(system.matrix.T, np.ones(system.size))
        if visits is None:
            raise InputError("Customers would stay in the network too long to simulate.", "matrix")
        unit = float(np.abs(system.source).max()) or 1.0
        parts = {sign: np.maximum(sign * system.source / unit, 0) for sign in (1, -1)}
        self._arrivals = {sign: rates for sign, rates in parts.items() if rates.any()}
        split = "The vector has both signs, so two networks were simulated and their throughputs subtracted."
        self.notes = (split,) if len(self._arrivals) == 2 else ()
        self.units = np.full(system.size, unit)
        stays = [float(rates @ visits / rates.sum()) for rates in self._arrivals.values()]
        #: For a rate of arrivals of 1.
        self._service_rate = max(stays, default=1.0) / system.size / LOAD
        self.cost = 4 * self._customers * (sum(stays) + 1)
        # A customer who reaches a node is served there at most as often as one who starts there.
        returns = np.linalg.inv(np.eye(system.size) - system.matrix).diagonal()
        self.rare_effects = (
            (system.sizes > 0) * returns * np.abs(system.source / unit).sum() / self._customers
        )

    @functools.cached_property
    def _routes(self) -> dict[int, AliasTable]:
        """For each network. The last row and column stand for the outside."""
        routing = self._system.matrix.T
        inner = np.column_stack([routing, np.maximum(1 - routing.sum(axis=1), 0)])
        nodes = np.arange(len(routing) + 1)
        return {
            sign: alias_table(np.vstack([inner, [*rates, 0]]), nodes)
            for sign, rates in self._arrivals.items()
        }

    def fill(self, stream: Stream, out: Array) -> None:
        """Write scores, with a row for each unknown and a column for each sample."""
        out[:], count = 0, out.shape[1]
        uniforms = np.empty(min(MOST_UNIFORMS, math.ceil(self.cost * count)))
        for sign, rates in self._arrivals.items():
            network, worth = self._empty(sign), sign * float(rates.sum()) / self._customers
            while network.counters[CYCLE] < count:
                stream.raise_if_cancelled()
                stream.uniform.fill(uniforms)
                _events(network, uniforms, worth, out)

    def trace(self, events: int, stream: Stream) -> Array:
        """The number of customers after each of so many events. It is empty if nobody ever arrives."""
        if not self._arrivals:
            return np.empty(0)
        network = self._empty(max(self._arrivals))
        queues, unused = np.zeros((2, self._system.size, events))
        for event, uniforms in enumerate(stream.uniform.draw(2 * events).reshape(-1, 2)):
            _events(network, uniforms, 0.0, unused)
            queues[:, event] = network.queues
        return np.asarray(queues.sum(axis=0))

    def _empty(self, sign: int) -> NetworkState:
        queues, busy = np.zeros((2, self._system.size), dtype=np.intp)
        counters = np.array([0, self._customers, 0], dtype=np.intp)
        return NetworkState(self._routes[sign], self._customers, self._service_rate, counters, queues, busy)


def _check_routing(system: FixedPointSystem) -> None:
    advice = "The absorbing and ergodic methods have no such limit."
    if (system.matrix < 0).any():
        row, column = (int(index) for index in np.argwhere(system.matrix < 0)[0])
        raise InputError(
            f"A Jackson network needs probabilities, but {system.subject} has a negative entry in row "
            f"{row + 1}, column {column + 1}. {advice}",
            "matrix",
            cell=(row, column),
        )
    sums = system.matrix.sum(axis=0)
    if sums.max() > 1 + 1e-12:
        raise InputError(
            f"A Jackson network needs column sums of at most 1, but column {sums.argmax() + 1} of "
            f"{system.subject} sums to {sums.max():.6g}. {advice}",
            "matrix",
        )


@kernel
def _events(network: NetworkState, uniforms: Array, worth: float, services: Array) -> None:
    """Spend two uniforms on each event, adding `worth` to `services[node, cycle]` for each service.

    All times are exponential, so the next event is an arrival or a service in proportion to their rates.
    """
    routes, customers, service_rate, counters, queues, busy = network
    outside = len(queues)
    cycle, to_arrive, busy_count = counters[CYCLE], counters[TO_ARRIVE], counters[BUSY]
    for event in range(len(uniforms) // 2):
        arrival_rate = 1.0 if to_arrive else 0.0
        which = uniforms[2 * event] * (arrival_rate + busy_count * service_rate) - arrival_rate
        origin = outside
        if which < 0.0:
            to_arrive -= 1
        else:
            place = min(int(which / service_rate), busy_count - 1)
            origin = busy[place]
            services[origin, cycle] += worth
            queues[origin] -= 1
            if queues[origin] == 0:
                busy_count -= 1
                busy[place] = busy[busy_count]
        node = choose(routes, origin, uniforms[2 * event + 1])
        if node != outside:
            if queues[node] == 0:
                busy[busy_count] = node
                busy_count += 1
            queues[node] += 1
        elif busy_count == 0 and to_arrive == 0:
            cycle, to_arrive = cycle + 1, customers
            if cycle == services.shape[1]:
                break
    counters[CYCLE], counters[TO_ARRIVE], counters[BUSY] = cycle, to_arrive, busy_count
