"""Takes a density as zero where its value is only rounding error, which could outweigh all the rest."""

import math

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.factors import Factor
from mcstudio.toolkit.logarithm import LogForm, in_logs, is_cancelled
from mcstudio.toolkit.sound_range import unsound_ends
from mcstudio.toolkit.trees import build, program_of

PROBES = 128


def without_noise(factor: Factor, whole: Box) -> Factor:
    form = _without_cancelled(_without_far_noise(factor.form, factor.box), factor.box)
    return factor if form is factor.form else Factor(whole, factor.rows, factor.root, form)


def _without_far_noise(form: LogForm, box: Box) -> LogForm:
    root = form.value
    for cut in () if box.finite.all() else unsound_ends(form, box, moment=2):
        if math.isinf(box.bounds[cut.axis, cut.side]):
            within = build("<" if cut.side else ">", Node("name", box.names[cut.axis], 0), cut.end)
            root = build("where", within, root, 0)
    return form if root is form.value else in_logs(root)


def _without_cancelled(form: LogForm, box: Box) -> LogForm:
    """Where terms cancel, as ramps do to make a triangle, the whole is searched as one more term."""
    signed = in_logs(form.value, signed=True)
    if len(signed.terms) <= len(form.terms):
        return form
    cancelled = is_cancelled(signed)
    if not (program_of(box.names, cancelled).evaluate(_probes(box)) == 1).any():
        return form
    left = in_logs(build("where", cancelled, 0, form.value))
    return left._replace(terms=(*form.terms, left.log) if len(form.terms) > 1 else (left.log,))


def _probes(box: Box) -> Array:
    """Points that are spread over a finite range, and of many sizes in an infinite one."""
    shares, signs = np.random.default_rng(0).random((2, box.dimension, PROBES))
    outwards = np.where(box.open_above[:, None] & ((signs < 0.5) | ~box.open_below[:, None]), 1, -1)
    far = box.anchor[:, None] + outwards * 10 ** (20 * shares)
    within = box.low[:, None] + (box.high - box.low)[:, None] * shares
    return np.asarray(np.where(box.finite[:, None], within, far))
