"""Customers a second through a G/M/1 queue, beside SimPy."""

import numpy as np

import mcstudio
from benchmarks.harness import Row

CUSTOMERS = 1_000_000
SERVICE_RATE = 1.25


def simpy_queue(gaps: list[float], services: list[float]) -> float:
    """The leanest SimPy model: two processes and no resource, with the times drawn in bulk."""
    import simpy

    environment = simpy.Environment()
    present = waited = 0
    service = iter(services)

    def server():
        nonlocal present
        while present:
            yield environment.timeout(next(service))
            present -= 1

    def source():
        nonlocal present, waited
        for gap in gaps:
            present += 1
            if present == 1:
                environment.process(server())
            else:
                waited += 1
            yield environment.timeout(gap)

    environment.process(source())
    environment.run()
    return waited / len(gaps)


def rows() -> list[Row]:
    generator = np.random.Generator(np.random.SFC64(1))
    arrivals = {
        "exponential(rate=1)": lambda: generator.exponential(1, CUSTOMERS),
        "uniform(0.5, 1.5)": lambda: generator.uniform(0.5, 1.5, CUSTOMERS),
    }

    def row(gaps: str) -> Row:
        parameters = {"interarrival": gaps, "service_rate": SERVICE_RATE}
        study = {
            "estimator": "queue-root",
            "seed": 1,
            "stop": {"samples": CUSTOMERS},
            "parameters": parameters,
        }

        def peer() -> float:
            services = generator.exponential(1 / SERVICE_RATE, CUSTOMERS)
            return simpy_queue(arrivals[gaps]().tolist(), services.tolist())

        work = f"G/M/1 queue, {gaps}, one worker"
        return Row(
            work, lambda: mcstudio.run(study, workers=1), {"SimPy": peer}, 50, CUSTOMERS, "customer", 3
        )

    return [row(gaps) for gaps in arrivals]
