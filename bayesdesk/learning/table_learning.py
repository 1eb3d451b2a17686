"""Learns CPTs from encoded cases: by counting where that is exact, and by EM elsewhere."""

from collections.abc import Hashable, Mapping

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DataError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext
from bayesdesk.learning.fit_records import CaseCounts, Fit, FitOptions, Traces
from bayesdesk.learning.selection import count_parameters, is_countable
from bayesdesk.learning.series import Observations
from bayesdesk.learning.smoothing import Estimator, sum_weighted_logs
from bayesdesk.learning.table_em import EmSearch
from bayesdesk.model.network import Network
from bayesdesk.model.problems import InvalidTableError, find_variable_problems
from bayesdesk.model.topology import find_reachable
lazy from bayesdesk.model.modules.propagation import propagate_edit
lazy from bayesdesk.model.modules.ties import check_instances, find_origins

_COUNT_TOLERANCE = 1e-6


def fit_observations(
    observations: Observations,
    options: FitOptions,
    job: Job,
    *,
    available_cases: bool = False,
    origins: Mapping[str, Hashable] | None = None,
) -> Fit:
    """Learn the parameters from encoded `observations`.

    With `available_cases`, count each CPT from the rows that observe its family, unless some CPT requires EM.
    Variables with equal `origins` share one CPT. By default they are those that a module defines.
    """
    network = observations.network
    if origins is None and network.instances:
        check_instances(network)
        origins = find_origins(network)
    return _ParameterLearner(observations, options, job, available_cases, origins or {}).fit_parameters()


type _Estimate = tuple[Estimator, Floats, Floats]
"""An estimator with its estimated parameters and the counts behind them."""


class _ParameterLearner:
    def __init__(
        self,
        observations: Observations,
        options: FitOptions,
        job: Job,
        available_cases: bool,
        origins: Mapping[str, Hashable],
    ) -> None:
        self._observations, self._options, self._job = observations, options, job
        self._network = network = observations.network
        codes = dict(zip(network, observations.dataset.codes, strict=True))
        self._hidden = {name for name in iterate_in_time_slices(network) if codes[name].max() < 0}
        self._complete = {name for name in iterate_in_time_slices(network) if codes[name].min() >= 0}
        self._relevant = find_reachable(network.keys() - self._hidden, lambda name: network[name].parents)
        _check_tables(network, self._relevant, options)
        table_keys = [
            (v.name, k)
            for v in network.chance_variables
            if v.name in self._relevant
            for k in range(len(v.tables))
        ]
        uncountable = {name for name in self._relevant if not self._is_countable(name)}
        self._informed = self._relevant | _find_tied_names(origins, self._relevant)
        uncountable |= self._relevant & _find_tied_names(origins, uncountable)
        self._uses_available_cases = (
            available_cases
            and bool(uncountable)
            and self._hidden.isdisjoint(self._relevant)
            and all(
                is_countable(table)
                for name in uncountable
                for table in network.get_chance_variable(name).tables
            )
        )
        inferred = set() if self._uses_available_cases else uncountable
        prior = options.prior_count, options.present_weight, origins, options.update
        self._count_estimator = Estimator(
            network, (table_key for table_key in table_keys if table_key[0] not in inferred), *prior
        )
        self._em_estimator = Estimator(
            network, (table_key for table_key in table_keys if table_key[0] in inferred), *prior
        )
        if options.update and self._hidden:
            self._check_hidden_experience(origins)

    def _check_hidden_experience(self, origins: Mapping[str, Hashable]) -> None:
        """Reject an update of a CPT with a hidden family member, if its counts are only the prior.

        EM leaves such counts, so the new records would replace the earlier ones. No counts give the result
        of learning from all records: expected counts give the earlier records too much weight.
        """
        network = self._network
        table_keys = [
            (name, step)
            for name, step in self._em_estimator.tables
            if not self._hidden.isdisjoint((name, *network[name].parents))
        ]
        estimator = Estimator(network, table_keys, self._options.prior_count, 0.0, origins)
        prior_experience, names = estimator.compute_experience(np.zeros(len(estimator.free))), []
        for table_key, table in estimator.tables.items():
            excess = table.row_experience[:, None] - estimator.get_table_cells(prior_experience, table_key)
            is_used = estimator.get_table_cells(estimator.free, table_key) & ~np.isnan(excess)
            if is_used.any() and excess[is_used].max() < _COUNT_TOLERANCE:
                names.append(table_key[0])
        if names:
            raise DataError(
                gettext(
                    "The experience counts of {names} include no records, because a variable of the family "
                    "is hidden. An update would discard what was learned. Learn from all records together, "
                    "or set the counts first."
                ).format(names=format_name_list(dict.fromkeys(names)))
            )

    def _is_countable(self, name: str) -> bool:
        """Return whether only the rows that observe the whole family of `name` inform its CPT."""
        variable = self._network.get_chance_variable(name)
        return (
            all(map(is_countable, variable.tables))
            and self._complete.issuperset(variable.parents)
            and (name in self._complete or self._relevant.isdisjoint(self._network.children(name)))
        )

    def fit_parameters(self) -> Fit:
        estimator = self._count_estimator
        counts = count_parameters(self._observations, estimator.tables, self._job)
        parameters = estimator.estimate_parameters(counts)
        log_likelihood = sum_weighted_logs(counts, parameters)
        impossible_counts = np.where(parameters == 0, counts, 0.0)
        impossible_weight = max(
            (float(impossible_counts[span].sum()) for span in estimator.spans.values()), default=0.0
        )
        estimates, observed_counts = [(estimator, parameters, counts)], [counts]
        traces: Traces = ()
        converged = True
        if self._em_estimator.tables:
            offset = log_likelihood + sum_weighted_logs(estimator.prior, parameters)
            search = EmSearch(self._observations, self._em_estimator, self._options, offset, self._job)
            iterate = search.find_best_iterate(self._hidden, self._relevant)
            traces, converged = search.traces, iterate.converged
            estimates.append((self._em_estimator, iterate.parameters, iterate.expected.counts))
            observed_counts.append(self._count_observed_cases(iterate.expected.counts))
            log_likelihood += iterate.expected.log_likelihood
            impossible_weight = max(impossible_weight, iterate.expected.impossible_weight)
        estimates = [(item, values, item.pool_cells(cells)) for item, values, cells in estimates]
        network, case_counts = self._apply_estimates(estimates, observed_counts)
        notices = self._collect_notices(estimates, impossible_weight, converged)
        log_likelihood = np.nan if self._uses_available_cases else log_likelihood
        return Fit(network, case_counts, log_likelihood, traces, converged, notices)

    def _apply_estimates(
        self, estimates: list[_Estimate], observed_counts: list[Floats]
    ) -> tuple[Network, CaseCounts]:
        """Return the network with the estimated parameters, and the number of cases behind each row."""
        changed, case_counts = [], {}
        for (estimator, parameters, counts), observed in zip(estimates, observed_counts, strict=True):
            experience = estimator.compute_experience(estimator.pool_cells(observed))
            for variable in map(self._network.get_chance_variable, iterate_in_time_slices(estimator.names)):
                table_keys = [(variable.name, step) for step in range(len(variable.tables))]
                if any(
                    estimator.get_table_cells(estimator.free, table_key).any() for table_key in table_keys
                ):
                    *initial, definition = (
                        estimator.build_table(parameters, experience, table_key) for table_key in table_keys
                    )
                    changed.append(variable.replace(definition=definition, initial=tuple(initial)))
                    case_counts[variable.name] = tuple(
                        estimator.get_table_cells(counts, s).sum(axis=1) for s in table_keys
                    )
        network = self._network.with_variables(changed)
        if network.instances:
            network = propagate_edit(self._network, network)
        return network, {name: case_counts[name] for name in network if name in case_counts}

    def _count_observed_cases(self, expected_counts: Floats) -> Floats:
        """Return `expected_counts` without the records that miss a value of the CPT's family.

        Expected counts treat inferred values as observed, which would make credible intervals too narrow.
        """
        estimator, counts = self._em_estimator, expected_counts.copy()
        for (name, step), span in iterate_in_time_slices(estimator.spans.items()):
            if is_countable(estimator.tables[name, step]):
                counts[span] = count_parameters(self._observations, [(name, step)], NULL_JOB)
            else:  # no record identifies the row that generated it, so all rows are scaled alike
                family = self._observations.select_family(self._network.get_chance_variable(name), step)
                observed_weight = family.weights[(family.codes >= 0).all(axis=0)].sum()
                counts[span] *= observed_weight / (family.weights.sum() or 1.0)
        return counts

    def _collect_notices(
        self, estimates: list[_Estimate], impossible_weight: float, converged: bool
    ) -> tuple[str, ...]:
        notices, uniform, overwritten = [], set[str](), set[str]()
        for estimator, parameters, counts in estimates:
            empty = estimator.find_unsupported_cells(counts)
            uniform |= estimator.find_names(
                empty & estimator.find_unsupported_cells(estimator.prior) & ~estimator.specified
            )
            moved = ~np.isclose(parameters, estimator.current_parameters)
            overwritten |= estimator.find_names(empty & estimator.specified & moved)
        if hidden := [name for name in self._network if name in self._hidden and name in self._relevant]:
            notices.append(
                gettext("The data have no observations of {names}, which EM treated as hidden.").format(
                    names=format_name_list(hidden)
                )
            )
        if hidden and self._options.update:
            notices.append(
                gettext(
                    "Experience counts omit the records that miss a variable of the family, so this update "
                    "can outweigh earlier records. Learn from all records together instead."
                )
            )
        if irrelevant := [name for name in self._network if name not in self._informed]:
            notices.append(
                gettext("The data carry no information about {names}. Those CPTs are unchanged.").format(
                    names=format_name_list(irrelevant)
                )
            )
        if unsupported := [name for name in self._network if name in uniform]:
            notices.append(
                gettext("Some CPT rows of {names} have no records, and are uniform.").format(
                    names=format_name_list(unsupported)
                )
            )
        if replaced := [name for name in self._network if name in overwritten]:
            notices.append(
                gettext("The prior counts changed CPT rows of {names} that have no records.").format(
                    names=format_name_list(replaced)
                )
            )
        if impossible_weight:
            notices.append(
                gettext(
                    "Locked or deterministic CPTs give probability 0 to at least {weight:,.10g} of the "
                    "records."
                ).format(weight=impossible_weight)
            )
        if self._uses_available_cases:
            notices.append(
                gettext(
                    "Instead of EM, each CPT was estimated from the records that observe its whole family."
                )
            )
        if not converged:
            notices.append(gettext("EM was stopped before it had converged."))
        return tuple(notices)


def _find_tied_names(origins: Mapping[str, Hashable], names: set[str]) -> set[str]:
    """Return the variables that share a CPT with one of `names`."""
    selected = {origin for name, origin in origins.items() if name in names}
    return {name for name, origin in origins.items() if origin in selected}


def _check_tables(network: Network, names: set[str], options: FitOptions) -> None:
    """Validate the names in `prior_count`, and the CPTs whose current parameters affect the result."""
    if isinstance(options.prior_count, Mapping):
        for name in options.prior_count:
            network.index(name)
    for variable in network.chance_variables:
        uses_parameters = options.present_weight or (options.update and variable.experience is not None)
        if variable.name in names and (variable.locked or variable.locked_cells or uses_parameters):
            for problem in find_variable_problems(network, variable):
                if problem.kind == "faulty":
                    raise InvalidTableError(problem.message, problem)
