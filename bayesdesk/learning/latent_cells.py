"""The missing cells that matter for learning: those of nodes with an observed descendant in the same row."""

from dataclasses import dataclass

import numpy as np

from bayesdesk.core.arrays import Bools, Floats, Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.matching import match_columns
from bayesdesk.inference.hybrid.lowering import get_valid_expression
from bayesdesk.learning.model_cases import encode_numbers
from bayesdesk.model.domains import Numbers
from bayesdesk.model.expressions.distributions import is_random
from bayesdesk.model.expressions.evaluation import evaluate_expression
from bayesdesk.model.expressions.results import parse_state_numbers
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node


@dataclass(frozen=True, eq=False)
class ModelDataset:
    """The arrays are nodes by rows."""

    network: Network
    codes: Codes
    """-1 for a missing cell, and 0 for the number of a node without states."""
    numbers: Floats
    weights: Floats
    line_numbers: Ints
    is_informative: Bools
    """Whether the node or a descendant is observed."""

    def get_latent_rows(self, name: str) -> Bools:
        index = self.network.index(name)
        return np.asarray(self.is_informative[index] & (self.codes[index] < 0))

    def get_complete_rows(self, names: tuple[str, ...]) -> Bools:
        return np.asarray((self.codes[list(map(self.network.index, names))] >= 0).all(axis=0))

    def find_latent_member(self, node: Node) -> tuple[str, int] | None:
        """Return a member of the family of `node` and a row in which it is latent, or None."""
        for name in (node.name, *node.parents):
            is_latent = self.get_latent_rows(name) & self.is_informative[self.network.index(node.name)]
            if is_latent.any():
                return name, int(is_latent.argmax())
        return None

    def create_missing_value_error(self, name: str, row: int, cause: str) -> DataError:
        if self.get_complete_rows((name,)).any():
            position = gettext("Row {row} has no value for '{name}', on which an observed node depends.")
            advice = gettext("Fill in the values, or remove the incomplete rows if they are a random sample.")
        else:
            position = gettext("The data have no values for '{name}', on which an observed node depends.")
            advice = gettext("Add its column, or ignore the columns of its descendants.")
        return DataError(f"{position.format(row=self.line_numbers[row], name=name)} {cause} {advice}")


def encode_model_dataset(network: Network, cases: CaseTable) -> tuple[ModelDataset, list[str]]:
    """Return the rows that have weight, with the values that follow from deterministic equations."""
    if not len(rows := np.flatnonzero(cases.weights)):
        raise DataError(gettext("There are no cases to learn from: no row has any weight."))
    dataset_mapping = match_columns(network, cases)
    codes = dataset_mapping.encode_cases(list(network))[:, rows]
    numbers = encode_numbers(network, dataset_mapping)[:, rows]
    codes[[not node.accepts_evidence for node in network.variables]] = -1
    is_informative = codes >= 0
    for node in map(network.__getitem__, reversed(network.order)):
        for parent in node.parents:
            is_informative[network.index(parent)] |= is_informative[network.index(node.name)]
    dataset = ModelDataset(
        network, codes, numbers, cases.weights[rows], cases.line_numbers[rows], is_informative
    )
    for node in map(network.__getitem__, network.order):
        if node.accepts_evidence and not node.states and not is_random(get_valid_expression(node)):
            _fill_deterministic_values(dataset, node)
    return dataset, dataset_mapping.collect_notices()


def _fill_deterministic_values(dataset: ModelDataset, node: Node) -> None:
    network, values = dataset.network, []
    rows = np.flatnonzero(dataset.get_latent_rows(node.name) & dataset.get_complete_rows(node.parents))
    states = [dataset.codes[network.index(name), rows] for name in node.parents]
    for name, indices in zip(node.parents, states, strict=True):
        domain = network[name].numeric_domain or parse_state_numbers(network[name].states)
        values.append(
            np.array(domain.values)[indices]
            if isinstance(domain, Numbers)
            else dataset.numbers[network.index(name), rows]
        )
    results = evaluate_expression(
        get_valid_expression(node), values, parent_states=states, is_checked=False, shape=rows.shape
    )
    rows, results = rows[np.isfinite(results)], results[np.isfinite(results)]
    dataset.codes[network.index(node.name), rows] = 0
    dataset.numbers[network.index(node.name), rows] = results
