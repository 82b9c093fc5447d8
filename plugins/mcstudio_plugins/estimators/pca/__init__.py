"""Principal components and orthogonal regression, with the bootstrap for the data's uncertainty."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.pca.estimator import Pca


@hookimpl
def mcstudio_estimators() -> list[type[Pca]]:
    return [Pca]
