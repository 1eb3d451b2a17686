"""The nodes of a discretized network, from the tables of a binned program."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.number_text import format_exact
from bayesdesk.inference.hybrid.binning import BinnedProgram, Posterior
from bayesdesk.inference.hybrid.cells import BranchCells, get_gauss_rule
from bayesdesk.inference.hybrid.grids import Grid
from bayesdesk.inference.hybrid.likelihoods import DENSITY, LOG_DENSITY_WEIGHT
from bayesdesk.inference.hybrid.lowering import Lowering, get_valid_expression, has_continuous_arguments
from bayesdesk.inference.hybrid.program import EquationStep, Program
from bayesdesk.inference.hybrid.undefined_values import check_undefined_cells
from bayesdesk.model.domains import Intervals, Numbers
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.evidence.findings import Between, Finding, Likelihood, Observed
from bayesdesk.model.expressions.comparisons import has_comparison
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.nodes.utility import Utility
from bayesdesk.model.tables.definition import Definition
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.tables.open_policy import OpenPolicy
from bayesdesk.model.tables.utilities import UtilityTable
from bayesdesk.model.topology import find_reachable
from bayesdesk.model.variable import Variable

_UTILITY_GAUSS_ORDER = 3


def _is_continuous(node: Node) -> bool:
    return node.accepts_evidence and not node.states


def add_utility_steps(lowering: Lowering) -> dict[str, int]:
    """Add a step for each equation of continuous variables that defines a utility. Return them by name."""
    network, variables = lowering.network, {}
    for node in network.variables:
        parents = [network[name] for name in node.parents]
        if (
            not node.accepts_evidence
            and isinstance(node.definition, Equation)
            and any(map(_is_continuous, parents))
            and all(parent.accepts_evidence for parent in parents)
        ):
            variables[node.name] = lowering.add_function(node, get_valid_expression(node))
    return variables


class BinnedNetworkBuilder:
    def __init__(
        self,
        lowering: Lowering,
        program: Program,
        binned: BinnedProgram,
        posterior: Posterior,
        utility_variables: Mapping[str, int],
    ) -> None:
        self._lowering, self._program, self._binned, self._posterior = lowering, program, binned, posterior
        self._model, self._grids = lowering.network, posterior.grids
        self._used_names = set(self._model)
        self._names = {index: name for name, index in {**lowering.variables, **utility_variables}.items()}
        self.log_scale = 0.0
        self._nodes: dict[str, Node] = {}
        self._formula_indices = [
            index
            for formula, index in zip(lowering.evidence.formulas, lowering.formula_variables, strict=True)
            if has_comparison(formula)
        ]
        roots = [index for index in (*self._names, *self._formula_indices) if self._is_equation(index)]
        for index in sorted(
            find_reachable(roots, lambda i: program.steps[i].inputs if self._is_equation(i) else ())
        ):
            if isinstance(step := program.steps[index], EquationStep):
                if index not in self._names:
                    self._names[index] = self._create_name(step.owner or "formula")
                self._nodes[self._names[index]] = self._build_step_node(index, step)
        for name, value in lowering.constants.items():
            if name not in self._nodes:
                table, domain = FullTable((), np.ones((1, 1))), Numbers([value], self._model[name].unit)
                self._nodes[name] = self._build_variable(name, [format_exact(value)], (), table, domain)
        for node in self._model.variables:
            if node.name not in self._nodes or node.has_informational_arcs:
                self._nodes[node.name] = self._adapt_parents(node)

    def build_network(self) -> Network:
        auxiliary = [node for name, node in self._nodes.items() if name not in self._model]
        nodes = [*map(self._nodes.__getitem__, self._model), *auxiliary]
        return self._model.replace(nodes, cases=(), requirements=())

    def build_evidence(self) -> Evidence:
        evidence = self._lowering.evidence
        findings: dict[str, Finding] = {}
        for name, finding in evidence.items():
            grid = self._grids.get(self._lowering.variables.get(name, -1))
            if isinstance(finding, Between) and grid is not None and grid.is_integer:
                findings[name] = Likelihood(finding.contains(np.round((grid.lows + grid.highs) / 2)))
            elif self._model[name].states or name in self._lowering.variables:
                findings[name] = finding
        findings |= {self._names[index]: Observed("1") for index in self._formula_indices}
        return Evidence(findings, itertools.filterfalse(has_comparison, evidence.formulas))

    def find_value_names(self) -> dict[str, str]:
        """Return, for each interval node that has one, the auxiliary variable with its value."""
        variables = {
            node.name: self._lowering.find_value_variable(node)
            for node in self._model.variables
            if node.states
        }
        return {name: self._names[index] for name, index in variables.items() if index in self._names}

    def _is_equation(self, index: int) -> bool:
        return isinstance(self._program.steps[index], EquationStep)

    def _create_name(self, stem: str) -> str:
        name = next(
            name for count in itertools.count(1) if (name := f"{stem} ({count})") not in self._used_names
        )
        self._used_names.add(name)
        return name

    def _build_step_node(self, index: int, step: EquationStep) -> Node:
        name, parents = self._names[index], tuple(self._names[source] for source in step.inputs)
        original: Node | None = self._model.get(name)
        if original and not original.accepts_evidence:
            means = self._average_utility(step)
            return original.replace(parents=parents, definition=UtilityTable(means.shape, means))
        table = self._binned.get_table(index, self._grids)
        shape, rows = table.values.shape[:-1], table.values.reshape(-1, table.values.shape[-1])
        unit = original.unit if original else ""
        if (value := step.observed_value) is not None:
            is_density = self._posterior.marginals[index].argmax() == DENSITY
            self.log_scale += table.log_scale - is_density * LOG_DENSITY_WEIGHT
            likelihoods = rows[:, int(is_density)]
            if 0 < (maximum := likelihoods.max()) < 1:
                likelihoods, self.log_scale = likelihoods / maximum, self.log_scale + math.log(maximum)
            rows = np.column_stack([(1 - likelihoods) / 2, likelihoods, (1 - likelihoods) / 2])
            states = [f"{relation} {format_exact(value)}" for relation in "<=>"]
            domain = Intervals([-math.inf, value, value, math.inf], unit)
            return self._build_variable(name, states, parents, FullTable(shape, rows), domain)
        if step.classes is None:
            grid = self._grids[index]
            return self._build_variable(
                name, _name_bins(grid), parents, FullTable(shape, rows), _get_domain(grid, unit)
            )
        if original:
            return original.replace(parents=parents, definition=FullTable(shape, rows))
        return self._build_variable(
            name, list(map(str, range(step.cardinality))), parents, FullTable(shape, rows), None
        )

    def _build_variable(
        self,
        name: str,
        states: Sequence[str],
        parents: Sequence[str],
        table: FullTable,
        domain: Numbers | Intervals | None,
    ) -> Node:
        variable = Variable.create(name, states, parents, table, domain=domain)
        if (node := self._model.get(name)) is None:
            return variable
        return variable.replace(label=node.label, position=node.position, color=node.color, id=node.id)

    def _average_utility(self, step: EquationStep) -> Floats:
        grids = [self._grids[operand] for operand in step.operands]
        (branch,) = step.branches
        cells = BranchCells(step, branch, grids)
        rule = get_gauss_rule(_UTILITY_GAUSS_ORDER, cells.dimension_count)
        (values,) = cells.evaluate(rule)
        weights = rule.weights[:, None] * np.isfinite(values)
        means = (weights * np.where(weights > 0, values, 0.0)).sum(axis=0) / weights.sum(axis=0)
        shape = (*step.selector_cardinalities, *map(len, grids))
        if (is_undefined := np.isnan(means)).any():
            probabilities = np.ones(())  # as if the inputs were independent
            for source in step.inputs:
                probabilities = np.multiply.outer(probabilities, self._posterior.marginals[source])
            check_undefined_cells(self._program, step, grids, probabilities * is_undefined.reshape(shape))
            defined = np.flatnonzero(~is_undefined)
            means = np.interp(np.arange(len(means)), defined, means[defined])
        return np.asarray(means).reshape(shape)

    def _adapt_parents(self, node: Node) -> Node:
        """Return `node`, whose definition needs no step of its own, for its parents' bins."""
        if node.has_informational_arcs:
            return self._expand_policy(node)
        if has_continuous_arguments(node):  # it has an intervention
            return node.replace(
                parents=(), definition=FullTable((), np.full((1, len(node.states)), 1 / len(node.states)))
            )
        definition, parents = node.definition, list(node.parents)
        for position, name in reversed(list(enumerate(node.parents))):
            if not _is_continuous(self._model[name]):
                continue
            if node.states or isinstance(definition, UtilityTable):  # the parent has no effect on a table
                definition = definition.without_parent(position, np.ones(1))
                del parents[position]
            else:
                parents[position] = self._add_value_utility(name)
        return (
            node if tuple(parents) == node.parents else node.replace(parents=parents, definition=definition)
        )

    def _expand_policy(self, original: Node) -> Node:
        """Return the decision with an arc from every node that it observes."""
        node = self._nodes.get(original.name, original)
        definition: Definition = node.definition
        if node is original and has_continuous_arguments(node):  # it has an intervention
            definition = OpenPolicy.from_cardinalities(definition.parent_cardinalities, len(node.states))
        added = [name for name in original.parents if name not in node.parents]
        for name in added:
            definition = definition.with_parent(len(self._nodes.get(name, self._model[name]).states))
        for position, name in enumerate(node.parents if node is original else ()):
            if _is_continuous(self._model[name]):
                definition = definition.with_parent_states(position, [0] * len(self._nodes[name].states))
        return node.replace(parents=(*node.parents, *added), definition=definition)

    def _add_value_utility(self, name: str) -> str:
        """Add a utility whose value is that of the continuous variable `name`, and return its name."""
        if (constant := self._lowering.constants.get(name)) is None:
            grid = self._grids[self._lowering.variables[name]]
            values = (grid.lows + grid.highs) / 2
        else:
            values = np.full(len(self._nodes[name].states), constant)
        utility = Utility.create(self._create_name(name), (), (name,), UtilityTable((len(values),), values))
        self._nodes[utility.name] = utility
        return utility.name


def _get_domain(grid: Grid, unit: str) -> Numbers | Intervals:
    if grid.is_point.all():
        return Numbers(grid.lows, unit)
    if grid.is_integer:
        return Numbers((grid.lows + grid.highs) / 2, unit)
    bounds = np.append(grid.starts, grid.ends[-1])
    bounds[1:][grid.is_point] = grid.lows[grid.is_point]
    return Intervals(bounds, unit)


def _name_bins(grid: Grid) -> list[str]:
    """Return the bins' ranges, with the fewest digits that tell them apart."""
    margins = np.where(grid.is_point, 0.0, 0.5 * grid.is_integer)
    ranges = list(zip((grid.lows + margins).tolist(), (grid.highs - margins).tolist(), strict=True))
    for digits in (4, 6, 9, 17):
        names = [
            f"{low:.{digits}g}" if low == high else f"{low:.{digits}g} to {high:.{digits}g}"
            for low, high in ranges
        ]
        if len(set(names)) == len(names):
            break
    return names
