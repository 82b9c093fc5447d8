"""A distribution's values at standard normal scores, far beyond where 1 - p has any digits."""

import numpy as np
from scipy.special import log_ndtr

from mcstudio.formula import Distribution

SCORES = np.array([-12.0, -1.0, 0.0, 9.0, 12.0])


def test_both_tails_of_a_continuous_distribution_keep_their_digits():
    np.testing.assert_allclose(Distribution.parse("normal(5, 2)").at_scores(SCORES), 5 + 2 * SCORES)
    np.testing.assert_allclose(
        Distribution.parse("exponential(mean=1)").at_scores(SCORES), -log_ndtr(-SCORES)
    )


def test_a_very_rare_last_value_is_reached():
    # Its chance lies between those beyond the last two scores.
    found = Distribution.parse("discrete([1, 2, 3], [0.3, 0.7, 1e-25])").at_scores(SCORES)
    assert found.tolist() == [1, 1, 2, 2, 3]
