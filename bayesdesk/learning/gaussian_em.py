"""The expectation step for linear Gaussian equations whose families have missing values."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DataError
from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext
from bayesdesk.data.binning import Codes
from bayesdesk.inference.engine import Engine
from bayesdesk.inference.linear_gaussian.mixture import GaussianMixture, group_equal_columns
from bayesdesk.learning.latent_cells import ModelDataset
from bayesdesk.learning.model_cases import iterate_mixture_posteriors
from bayesdesk.learning.regression import FamilyRecords


class ExpectedCases(NamedTuple):
    """Each case, repeated for every configuration of its missing discrete parents."""

    codes: Codes
    weights: Floats
    records: dict[str, FamilyRecords]
    log_likelihood: float
    """The term to add to the log likelihood of `codes` to get that of all the variables."""


def compute_expected_cases(
    dataset: ModelDataset,
    codes: Codes,
    engine: Engine,
    mixture: GaussianMixture,
    names: Collection[str],
    job: Job,
) -> ExpectedCases:
    """Return the expected records of the equations `names`. `codes` are for the skeleton in `engine`."""
    network = dataset.network
    values = dataset.numbers[list(map(network.index, mixture.indices))]
    for index, (name, equation) in enumerate(mixture.equations.items()):
        if not equation.deviations.any():  # such a value adds nothing to those of its parents
            values[index, dataset.get_complete_rows(network[name].parents)] = np.nan
    # The other discrete variables matter only through the posterior of a missing selector.
    is_relevant = np.isin(list(network), list(mixture.selectors))[:, None]
    evidence_codes = np.where(is_relevant | ~dataset.get_complete_rows(tuple(mixture.selectors)), codes, -1)
    posteriors = list(iterate_mixture_posteriors(engine, mixture, evidence_codes, values, (), job))

    row_parts, weight_parts, mean_parts, root_parts, log_likelihood = [], [], [], [], 0.0
    for rows, _, probabilities, conditional in posteriors:
        if conditional is None:
            raise DataError(
                gettext(
                    "EM cannot use row {row}: it is impossible under the network, or its values have no "
                    "density because an equation has a standard deviation of 0."
                ).format(row=dataset.line_numbers[rows[0]])
            )
        weights = probabilities * dataset.weights[rows]
        log_probabilities = np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))
        log_likelihood += float((weights * (conditional.log_likelihoods - log_probabilities)).sum())
        row_parts.append(np.tile(rows, len(weights)))
        weight_parts.append(weights)
        mean_parts.append(conditional.means.reshape(weights.size, -1))
        root_parts.append(conditional.roots)
    rows, means = np.concatenate(row_parts), np.vstack(mean_parts)
    weights = np.concatenate([part.ravel() for part in weight_parts])
    # A component is one configuration of the cases that share a covariance matrix.
    configuration_counts, root_counts, _, draw_counts = np.array([part.shape for part in root_parts]).T
    component_counts = configuration_counts * root_counts
    sizes = np.repeat([part.size for part in weight_parts] // component_counts, component_counts)
    components = np.repeat(np.arange(len(sizes)), sizes)
    states = {
        name: np.concatenate([item.states[name] for item in posteriors]).repeat(
            root_counts.repeat(configuration_counts)
        )
        for name in mixture.selectors
    }
    loadings = np.vstack([part.mT.reshape(-1, len(values)) for part in root_parts])
    loading_components = np.repeat(np.arange(len(sizes)), draw_counts.repeat(component_counts))
    expanded_codes = codes[:, rows]
    for name, indices in states.items():
        expanded_codes[network.index(name)] = indices[components]

    records = {}
    for name in names:
        equation = mixture.equations[name]
        members = [mixture.indices[member] for member in (*equation.regressors, name)]
        configurations = equation.find_configurations(states, len(sizes))
        family_weights = weights * dataset.is_informative[network.index(name), rows]
        scales = np.sqrt(np.bincount(components, family_weights))[loading_components, None]
        family_loadings, loading_configurations = (
            scales * loadings[:, members],
            configurations[loading_components],
        )
        covariances = np.zeros((len(equation.deviations), len(members), len(members)))
        for group in filter(len, group_equal_columns(loading_configurations[None])):
            covariances[loading_configurations[group[0]]] = family_loadings[group].T @ family_loadings[group]
        records[name] = FamilyRecords(
            configurations[components], means[:, members], family_weights, covariances
        )
    return ExpectedCases(expanded_codes, weights, records, log_likelihood)
