"""Parameter learning for a network with continuous variables, decisions or utilities."""

import dataclasses
import math

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DataError
from bayesdesk.core.job import Job
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.inference.engine import create_quiet_engine
from bayesdesk.inference.linear_gaussian.equations import LinearGaussian, find_linear_gaussian
from bayesdesk.inference.linear_gaussian.mixture import MAX_CELLS, GaussianMixture
from bayesdesk.inference.submodels import build_discrete_skeleton, create_discrete_root
from bayesdesk.learning.counting import EncodedDataset
from bayesdesk.learning.fit_records import Fit, FitOptions
from bayesdesk.learning.gaussian_em import compute_expected_cases
from bayesdesk.learning.latent_cells import encode_model_dataset
from bayesdesk.learning.regression import FamilyRecords, Regression, compute_log_likelihood, estimate_equation
from bayesdesk.learning.series import Observations
from bayesdesk.learning.table_learning import fit_observations
from bayesdesk.model.modules.propagation import propagate_edit
from bayesdesk.model.modules.ties import check_instances, find_origins, require_untied
from bayesdesk.model.network import Network
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.expression_definition import ExpressionDefinition


def fit_model(network: Network, cases: CaseTable, options: FitOptions, job: Job) -> Fit:
    """Learn the CPTs and the linear Gaussian equations, conditional on the decisions."""
    if network.max_lag or options.series is not None:
        network.require_chance_variables(gettext("Learning from series"))
    check_instances(network)
    return _ModelLearner(network, cases, options, job).fit_parameters()


class _ModelLearner:
    def __init__(self, network: Network, cases: CaseTable, options: FitOptions, job: Job) -> None:
        self._model, self._options, self._job = network, options, job
        self._origins = find_origins(network)
        self._decisions = [node for node in network.variables if node.has_informational_arcs]
        self._network = network = network.with_variables(map(create_discrete_root, self._decisions))
        self._dataset, self._notices = encode_model_dataset(network, cases)
        self._skeleton = build_discrete_skeleton(network)
        self._continuous = [
            n for n in map(network.__getitem__, network.order) if n.accepts_evidence and not n.states
        ]
        self._equations = {
            node.name: equation
            for node in self._continuous
            if (equation := find_linear_gaussian(network, node))
        }
        self._names = [name for name, equation in self._equations.items() if equation.deviations.any()]
        """The equations to learn. One without noise is a definition."""
        if self._names and self._origins:
            require_untied(network, self._names)
        self._conditioned = [
            node
            for node in self._model.variables
            if node.has_informational_arcs or not node.states or node.definition.has_continuous_parent
        ]
        """The nodes that are uniform roots in the skeleton."""
        self._codes = self._dataset.codes.copy()
        for node in self._conditioned:
            self._codes[network.index(node.name)].clip(0, out=self._codes[network.index(node.name)])

    def fit_parameters(self) -> Fit:
        incomplete_names = self._find_incomplete_equations()
        fit = self._fit_tables(self._codes, self._dataset.weights, self._job)
        records = {name: self._select_complete_records(name) for name in self._names}
        observed_network = fit.network  # its experience counts include no inferred values
        if incomplete_names:
            fit = self._run_em(fit, incomplete_names, records)
        regressions = {name: self._regress(name, records[name], is_final=True) for name in self._names}
        learned = {name: item for name, item in regressions.items() if item.estimated_count}
        log_likelihood = fit.log_likelihood + sum(
            compute_log_likelihood(item.equation, records[name])
            for name, item in regressions.items()
            if name not in incomplete_names
        )
        nodes = [
            self._model[name].replace(
                definition=fit.network.get_chance_variable(name).definition.with_experience(
                    observed_network[name].experience
                )
            )
            for name in fit.case_counts
        ]
        for name, regression in learned.items():
            node = self._model[name]
            expression = regression.equation.build_expression(node)
            nodes.append(node.replace(definition=Equation(node.definition.parent_cardinalities, expression)))
        counts = {**fit.case_counts, **{name: (item.counts,) for name, item in learned.items()}}
        return dataclasses.replace(
            fit,
            network=propagate_edit(self._model, self._model.with_variables(nodes)),
            case_counts={name: counts[name] for name in self._model if name in counts},
            log_likelihood=log_likelihood,
            notices=(*self._notices, *self._list_notices(regressions), *fit.notices),
            equations=tuple(learned),
        )

    def _find_incomplete_equations(self) -> list[str]:
        """Return the equations that need EM. Raise DataError for a missing value that EM cannot handle."""
        dataset, names = self._dataset, []
        for node in self._conditioned:
            if (latent := dataset.find_latent_member(self._network[node.name])) is None:
                continue
            if node.has_informational_arcs:
                cause = gettext("Learning needs the option that was taken.")
            elif node.name not in self._equations:
                cause = gettext("EM cannot be used, because '{name}' is not linear Gaussian.").format(
                    name=node.name
                )
            else:
                names.append(node.name)
                continue
            raise dataset.create_missing_value_error(*latent, cause)
        for name in dict.fromkeys(item for child in names for item in (child, *self._network[child].parents)):
            is_random = name in self._names or self._network[name].states
            if is_random and not dataset.get_complete_rows((name,)).any():
                cause = gettext("An equation cannot be learned with a hidden variable in its family.")
                raise dataset.create_missing_value_error(name, 0, cause)
        return names

    def _fit_tables(self, codes: Codes, weights: Floats, job: Job) -> Fit:
        cardinalities = np.array([len(node.states) for node in self._skeleton.variables], np.int64)
        dataset = EncodedDataset(codes, cardinalities, weights)
        observations = Observations(self._skeleton, dataset, np.zeros(len(weights), np.int64))
        fit = fit_observations(observations, self._options, job, origins=self._origins)
        log_prior = -weights.sum() * sum(math.log(len(node.table_states)) for node in self._conditioned)
        return dataclasses.replace(fit, log_likelihood=float(fit.log_likelihood - log_prior))

    def _select_complete_records(self, name: str) -> FamilyRecords:
        dataset, equation, get_index = self._dataset, self._equations[name], self._network.index
        rows = np.flatnonzero(dataset.get_complete_rows((*self._network[name].parents, name)))
        states = {item: dataset.codes[get_index(item), rows].astype(np.int64) for item in equation.selectors}
        values = dataset.numbers[list(map(get_index, (*equation.regressors, name)))][:, rows].T
        covariances = np.zeros((len(equation.deviations), values.shape[1], values.shape[1]))
        return FamilyRecords(
            equation.find_configurations(states, len(rows)), values, dataset.weights[rows], covariances
        )

    def _regress(self, name: str, records: FamilyRecords, *, is_final: bool) -> Regression:
        self._job.check()
        return estimate_equation(
            self._equations[name], records, self._options.present_weight, is_final=is_final
        )

    def _run_em(self, fit: Fit, names: list[str], records: dict[str, FamilyRecords]) -> Fit:
        """Start from the complete `records`, and replace those of `names` by expected ones."""
        dataset, options, trace, converged = self._dataset, self._options, list[float](), False
        # A complete regressor is conditioned on, so any equation without parents can stand for it.
        placeholder = LinearGaussian({}, (), np.zeros((1, 1)), np.ones(1))
        regressors = (item for name in names for item in self._equations[name].regressors)
        equations = {name: placeholder for name in regressors if name not in names}
        numbers = dataset.numbers[list(map(self._network.index, equations))]
        offset = float(np.nansum(numbers**2 + math.log(2 * math.pi), axis=0) @ dataset.weights) / 2
        equations |= {name: self._equations[name] for name in names}
        if GaussianMixture(equations).cell_count > MAX_CELLS:
            raise DataError(
                gettext(
                    "The equations of {names} have too many discrete parents for EM. Fill in the "
                    "missing values."
                ).format(names=format_name_list(names))
            )
        learned_names = [name for name in names if name in self._names]
        min_gain = options.tolerance * float(dataset.weights.sum())
        while not converged and len(trace) <= options.iterations:
            equations |= {
                name: self._regress(name, records[name], is_final=False).equation for name in learned_names
            }
            engine = create_quiet_engine(fit.network, options.memory_budget)
            silent_job = self._job.create_silent_subjob()
            expected = compute_expected_cases(
                dataset, self._codes, engine, GaussianMixture(equations), learned_names, silent_job
            )
            fit = self._fit_tables(expected.codes, expected.weights, silent_job)
            records |= expected.records
            trace.append(fit.log_likelihood + expected.log_likelihood + offset)
            converged = len(trace) > 1 and abs(trace[-1] - trace[-2]) <= min_gain
            self._job.report_progress(
                None, gettext("Iteration {number}").format(number=len(trace)), (tuple(trace),)
            )
        notices = () if converged else (gettext("EM was stopped before it had converged."),)
        return dataclasses.replace(
            fit,
            log_likelihood=trace[-1],
            traces=(tuple(trace),),
            converged=converged and fit.converged,
            notices=tuple(dict.fromkeys(fit.notices + notices)),
        )

    def _list_notices(self, regressions: dict[str, Regression]) -> list[str]:
        expressions = [
            node.name
            for node in self._network.variables
            if node.accepts_evidence
            and isinstance(node.definition, ExpressionDefinition)
            and node.name not in regressions
        ]
        names_by_message = {
            gettext(
                "The expressions of {names} are unchanged: only linear Gaussian equations with noise "
                "are learned."
            ): expressions,
            gettext(
                "The equations of {names} are unchanged wherever there are no more records than coefficients."
            ): [name for name, item in regressions.items() if item.estimated_count < len(item.counts)],
            gettext(
                "Some continuous parents of {names} are constant or collinear in the data, so their "
                "coefficients are not identified. The smallest that fit were used."
            ): [name for name, item in regressions.items() if item.is_collinear],
            gettext(
                "Equations have no experience counts, so those of {names} were learned from the new records "
                "alone."
            ): [name for name, item in regressions.items() if self._options.update and item.estimated_count],
            gettext("The decisions {names} were conditioned on. Policies and utilities are unchanged."): [
                node.name for node in self._decisions
            ],
        }
        return [
            text.format(names=format_name_list(names)) for text, names in names_by_message.items() if names
        ]
