"""The hooks that a plugin may implement."""

from collections.abc import Iterable

import pluggy

from mcstudio.api.estimator import AnyEstimator
from mcstudio.api.samplers import Sampler

#: A plugin may set `MCSTUDIO_API` to the version that it was written for.
API_VERSION = 1

hookspec = pluggy.HookspecMarker("mcstudio")
hookimpl = pluggy.HookimplMarker("mcstudio")


@hookspec
def mcstudio_samplers() -> Iterable[type[Sampler]]:
    """Return the sampler classes that the plugin adds."""
    raise NotImplementedError


@hookspec
def mcstudio_estimators() -> Iterable[type[AnyEstimator]]:
    """Return the estimator classes that the plugin adds."""
    raise NotImplementedError
