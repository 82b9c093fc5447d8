"""Everything that a plugin imports, with `mcstudio.stats` and `mcstudio.formula`."""

from mcstudio.api.estimator import Batch, Estimator
from mcstudio.api.hooks import API_VERSION, hookimpl
from mcstudio.api.parameters import Editor, Parameters, parameter
from mcstudio.api.samplers import DesignSampler, NormalSampler, Sampler, SphereSampler, UniformSampler
from mcstudio.api.schedule import Schedule, Stop
from mcstudio.api.standard_plots import convergence_plot, error_plot
from mcstudio.api.stream import Stream
from mcstudio.api.table_fields import (
    Column,
    Columns,
    Data,
    LargeSymmetricMatrix,
    SquareMatrix,
    SymmetricMatrix,
    Vector,
)
from mcstudio.core.answers import answer_for, answer_for_all, stated, subscript, subscripted
from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError, RunError, suggestion
from mcstudio.core.formatting import labelled
from mcstudio.core.kernels import kernel
from mcstudio.core.memory import check_memory, machine_memory
from mcstudio.core.plots import Band, Bars, Curve, Handle, Image, Layer, Plot, Rule, Scatter, Steps, Texts
from mcstudio.core.records import Record, Tally
from mcstudio.core.report import Answer, Details, Estimate, Findings, History, Numbered, Report, Table
from mcstudio.core.tables import DataTable, Matrix, SparseMatrix

__all__ = [
    "API_VERSION",
    "Answer",
    "Array",
    "Band",
    "Bars",
    "Batch",
    "Column",
    "Columns",
    "Curve",
    "Data",
    "DataTable",
    "DesignSampler",
    "Details",
    "Editor",
    "Estimate",
    "Estimator",
    "Findings",
    "Handle",
    "History",
    "Image",
    "InputError",
    "LargeSymmetricMatrix",
    "Layer",
    "Matrix",
    "NormalSampler",
    "Numbered",
    "Parameters",
    "Plot",
    "Record",
    "Report",
    "Rule",
    "RunError",
    "Sampler",
    "Scatter",
    "Schedule",
    "SparseMatrix",
    "SphereSampler",
    "SquareMatrix",
    "Steps",
    "Stop",
    "Stream",
    "SymmetricMatrix",
    "Table",
    "Tally",
    "Texts",
    "UniformSampler",
    "Vector",
    "answer_for",
    "answer_for_all",
    "check_memory",
    "convergence_plot",
    "error_plot",
    "hookimpl",
    "kernel",
    "labelled",
    "machine_memory",
    "parameter",
    "stated",
    "subscript",
    "subscripted",
    "suggestion",
]
