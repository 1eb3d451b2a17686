"""Bayesian networks and influence diagrams: build, load, query, explain, tune and learn them.

Each public name is imported on first use, which keeps start-up short.
"""

from bayesdesk.core.notebook import register_svg_renderer
lazy import bayesdesk.edit as edit
lazy from bayesdesk.analysis.arc_strength import arc_strengths
lazy from bayesdesk.analysis.decisions.break_even import compute_observation_values
lazy from bayesdesk.analysis.decisions.decision_tree import build_decision_tree
lazy from bayesdesk.analysis.decisions.differences import compare_options
lazy from bayesdesk.analysis.decisions.frontier import compute_frontier
lazy from bayesdesk.analysis.decisions.information_value import compute_information_values
lazy from bayesdesk.analysis.decisions.parameters import get_utility_parameter
lazy from bayesdesk.analysis.decisions.policy_rules import describe_strategy
lazy from bayesdesk.analysis.decisions.risk import RiskProfile, compute_option_profiles, compute_risk_profile
lazy from bayesdesk.analysis.decisions.thresholds import find_thresholds
lazy from bayesdesk.analysis.decisions.tornado import compute_decision_tornado
lazy from bayesdesk.analysis.diagnosis.ranking import diagnose
lazy from bayesdesk.analysis.evidence_impact import EvidenceImpact, why
lazy from bayesdesk.analysis.independence.factorisation import factorisation
lazy from bayesdesk.analysis.independence.separation import IndependenceResult, independent
lazy from bayesdesk.analysis.independence.surroundings import surroundings
lazy from bayesdesk.analysis.information import observe_next, same_decision
lazy from bayesdesk.analysis.joint_table import joint_table
lazy from bayesdesk.analysis.junction_tree import build_junction_tree
lazy from bayesdesk.analysis.scenarios.comparison import ScenarioComparison, compare_scenarios
lazy from bayesdesk.analysis.scenarios.sweep import Sweep, sweep
lazy from bayesdesk.analysis.sensitivity.curves import sensitivity_curve
lazy from bayesdesk.analysis.sensitivity.influence import influence, tornado
lazy from bayesdesk.analysis.sensitivity.mpe_range import mpe_range
lazy from bayesdesk.analysis.sensitivity.parameters import Parameter, lock, parameter
lazy from bayesdesk.analysis.sensitivity.repair import repair
lazy from bayesdesk.analysis.sensitivity.requirements import check, require
lazy from bayesdesk.analysis.sensitivity.suggestions import Suggestion, Suggestions, suggest
lazy from bayesdesk.analysis.sensitivity.table_shifts import TableSuggestion
lazy from bayesdesk.analysis.simulation import sample, sample_to_csv
lazy from bayesdesk.analysis.statistics import network_statistics
lazy from bayesdesk.analysis.uncertainty.intervals import compute_credible_intervals
lazy from bayesdesk.analysis.uncertainty.results import CredibleInterval
lazy from bayesdesk.analysis.versions.comparison import VersionComparison, compare_versions
lazy from bayesdesk.analysis.versions.shifts import ResultShift
lazy from bayesdesk.core.errors import (
    BayesdeskError,
    Cancelled,
    CycleError,
    DataError,
    DynamicNetworkError,
    ImpossibleEvidenceError,
    ImpossibleStepError,
    LimitError,
    ModelError,
    NodeKindError,
    Notice,
    TooBigError,
)
lazy from bayesdesk.core.job import Job
lazy from bayesdesk.data.case_table import CaseTable
lazy from bayesdesk.data.column import Bins
lazy from bayesdesk.data.readers.files import load_cases
lazy from bayesdesk.data.series import as_series, timeline
lazy from bayesdesk.export.dot import to_dot
lazy from bayesdesk.export.page.writer import save_page
lazy from bayesdesk.export.scenario_charts import save_table
lazy from bayesdesk.fileio.errors import FormatError
lazy from bayesdesk.formats.evidence_files import load_evidence, save_evidence
lazy from bayesdesk.formats.files import load, save
lazy from bayesdesk.gui.startup.headless import render_svg, save_chart, save_diagram, save_report
lazy from bayesdesk.inference.decisions.policy import Policy
lazy from bayesdesk.inference.decisions.solution import Solution
lazy from bayesdesk.inference.decisions.solver import solve
lazy from bayesdesk.inference.decisions.strategy import apply_strategy
lazy from bayesdesk.inference.dynamic.results import Beliefs, LikeliestPath
lazy from bayesdesk.inference.dynamic.timeline import Timeline
lazy from bayesdesk.inference.elimination_steps import Elimination
lazy from bayesdesk.inference.engine import Engine
lazy from bayesdesk.inference.explanations.queries import map_query, mpe
lazy from bayesdesk.inference.explanations.results import Explanation, Explanations
lazy from bayesdesk.inference.result import Result
lazy from bayesdesk.inference.sampling.comparison import compare_samplers
lazy from bayesdesk.inference.sampling.errors import NoUsableSamplesError, SamplerDeclinedError
lazy from bayesdesk.inference.sampling.trace import compute_sampling_trace
lazy from bayesdesk.inference.summary import Summary
lazy from bayesdesk.interop.classifier import BayesianNetworkClassifier
lazy from bayesdesk.interop.graphs import from_networkx, to_networkx
lazy from bayesdesk.interop.pgmpy_models import from_pgmpy, to_pgmpy
lazy from bayesdesk.interop.pyagrum_models import from_pyagrum, to_pyagrum
lazy from bayesdesk.layout.network_layout import Layout, compute_layout
lazy from bayesdesk.learning.evaluation import evaluate
lazy from bayesdesk.learning.executors import cluster
lazy from bayesdesk.learning.fit_records import Fit, FitOptions
lazy from bayesdesk.learning.metrics import RegressionValidation, Validation
lazy from bayesdesk.learning.parameters import fit, fit_tables
lazy from bayesdesk.learning.prediction import predict, predict_to_csv
lazy from bayesdesk.learning.predictions import Predictions
lazy from bayesdesk.learning.structure.bootstrap import ArcConfidence, bootstrap
lazy from bayesdesk.learning.structure.learner import StructureLearningResult, learn, learn_structure, score
lazy from bayesdesk.learning.structure.options import LearnOptions
lazy from bayesdesk.learning.validation import validate
lazy from bayesdesk.model.decision_structure import EvidenceBelowDecisionError
lazy from bayesdesk.model.diagram import Note
lazy from bayesdesk.model.domains import Intervals, Numbers, Range
lazy from bayesdesk.model.edits.cases import apply_case
lazy from bayesdesk.model.evidence.evidence_set import Case, Evidence, QueryConstraint, Requirement
lazy from bayesdesk.model.evidence.findings import Between, Do, Likelihood, Observed, Reading, RuledOut
lazy from bayesdesk.model.evidence.series import Series
lazy from bayesdesk.model.expressions.grammar import FormulaError
lazy from bayesdesk.model.expressions.text import format_formula, format_wish, parse_formula, parse_wish
lazy from bayesdesk.model.groups import Group
lazy from bayesdesk.model.network import Network
lazy from bayesdesk.model.node_sets import NodeSet
lazy from bayesdesk.model.nodes.continuous import ContinuousVariable
lazy from bayesdesk.model.nodes.decision import Decision
lazy from bayesdesk.model.nodes.node import Node
lazy from bayesdesk.model.nodes.utility import Utility
lazy from bayesdesk.model.nodes.values import Sensor
lazy from bayesdesk.model.problems import find_problems
lazy from bayesdesk.model.tables.builders import (
    expression,
    formulas,
    gate,
    lookup,
    noisy_max,
    noisy_or,
    rules,
    tree,
)
lazy from bayesdesk.model.tables.ordinal_builders import interpolated, ranked
lazy from bayesdesk.model.variable import Variable
lazy from bayesdesk.model.versions.change import VersionChange
lazy from bayesdesk.templates.builder import TemplateError
lazy from bayesdesk.templates.circuit import circuit
lazy from bayesdesk.templates.examples import example, list_examples
lazy from bayesdesk.templates.outline import naive_bayes
lazy from bayesdesk.templates.reliability import block_diagram
lazy from bayesdesk.transforms.restructuring import Restructuring, bypass, plan_bypass, plan_reorder, reorder
lazy from bayesdesk.transforms.unrolling import unroll
lazy from bayesdesk.version import __version__

register_svg_renderer(lambda: render_svg)

__all__ = [
    "ArcConfidence",
    "BayesdeskError",
    "BayesianNetworkClassifier",
    "Beliefs",
    "Between",
    "Bins",
    "Cancelled",
    "Case",
    "CaseTable",
    "ContinuousVariable",
    "CredibleInterval",
    "CycleError",
    "DataError",
    "Decision",
    "Do",
    "DynamicNetworkError",
    "Elimination",
    "Engine",
    "Evidence",
    "EvidenceBelowDecisionError",
    "EvidenceImpact",
    "Explanation",
    "Explanations",
    "Fit",
    "FitOptions",
    "FormatError",
    "FormulaError",
    "Group",
    "ImpossibleEvidenceError",
    "ImpossibleStepError",
    "IndependenceResult",
    "Intervals",
    "Job",
    "Layout",
    "LearnOptions",
    "LikeliestPath",
    "Likelihood",
    "LimitError",
    "ModelError",
    "Network",
    "NoUsableSamplesError",
    "Node",
    "NodeKindError",
    "NodeSet",
    "Note",
    "Notice",
    "Numbers",
    "Observed",
    "Parameter",
    "Policy",
    "Predictions",
    "QueryConstraint",
    "Range",
    "Reading",
    "RegressionValidation",
    "Requirement",
    "Restructuring",
    "Result",
    "ResultShift",
    "RiskProfile",
    "RuledOut",
    "SamplerDeclinedError",
    "ScenarioComparison",
    "Sensor",
    "Series",
    "Solution",
    "StructureLearningResult",
    "Suggestion",
    "Suggestions",
    "Summary",
    "Sweep",
    "TableSuggestion",
    "TemplateError",
    "Timeline",
    "TooBigError",
    "Utility",
    "Validation",
    "Variable",
    "VersionChange",
    "VersionComparison",
    "__version__",
    "apply_case",
    "apply_strategy",
    "arc_strengths",
    "as_series",
    "block_diagram",
    "bootstrap",
    "build_decision_tree",
    "build_junction_tree",
    "bypass",
    "check",
    "circuit",
    "cluster",
    "compare_options",
    "compare_samplers",
    "compare_scenarios",
    "compare_versions",
    "compute_credible_intervals",
    "compute_decision_tornado",
    "compute_frontier",
    "compute_information_values",
    "compute_layout",
    "compute_observation_values",
    "compute_option_profiles",
    "compute_risk_profile",
    "compute_sampling_trace",
    "describe_strategy",
    "diagnose",
    "edit",
    "evaluate",
    "example",
    "expression",
    "factorisation",
    "find_problems",
    "find_thresholds",
    "fit",
    "fit_tables",
    "format_formula",
    "format_wish",
    "formulas",
    "from_networkx",
    "from_pgmpy",
    "from_pyagrum",
    "gate",
    "get_utility_parameter",
    "independent",
    "influence",
    "interpolated",
    "joint_table",
    "learn",
    "learn_structure",
    "list_examples",
    "load",
    "load_cases",
    "load_evidence",
    "lock",
    "lookup",
    "map_query",
    "mpe",
    "mpe_range",
    "naive_bayes",
    "network_statistics",
    "noisy_max",
    "noisy_or",
    "observe_next",
    "parameter",
    "parse_formula",
    "parse_wish",
    "plan_bypass",
    "plan_reorder",
    "predict",
    "predict_to_csv",
    "ranked",
    "render_svg",
    "reorder",
    "repair",
    "require",
    "rules",
    "same_decision",
    "sample",
    "sample_to_csv",
    "save",
    "save_chart",
    "save_diagram",
    "save_evidence",
    "save_page",
    "save_report",
    "save_table",
    "score",
    "sensitivity_curve",
    "solve",
    "suggest",
    "surroundings",
    "sweep",
    "timeline",
    "to_dot",
    "to_networkx",
    "to_pgmpy",
    "to_pyagrum",
    "tornado",
    "tree",
    "unroll",
    "validate",
    "why",
]
