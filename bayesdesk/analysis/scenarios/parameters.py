"""Naming the parameters that a scenario overrides or a sweep varies."""

from collections.abc import Iterable, Mapping

from bayesdesk.analysis.decisions.parameters import DecisionParameter, UtilityParameter, parse_parameter
from bayesdesk.analysis.sensitivity.parameters import Parameter
from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.edits.cases import replace_overrides
from bayesdesk.model.edits.overrides import apply_overrides, create_reference, locate_parameter
from bayesdesk.model.evidence.overrides import Override, ParameterReference
from bayesdesk.model.network import Network

type ParameterLike = str | DecisionParameter | ParameterReference
type OverridesLike = Mapping[ParameterLike, float] | Iterable[Override]


def resolve_parameter(network: Network, parameter: ParameterLike) -> ParameterReference:
    """Return the reference to a parameter of `network`.

    Text is a cell such as 'P(lung=yes | smoke=yes)' or 'U(cost | test=yes)', or a continuous node's name.
    """
    if isinstance(parameter, str):
        is_value = parameter in network and not network[parameter].states
        parameter = ParameterReference(parameter) if is_value else parse_parameter(parameter, network)
    if isinstance(parameter, Parameter | UtilityParameter):
        parameter = create_reference(parameter.network, parameter.variable, parameter.row, parameter.column)
    if not isinstance(parameter, ParameterReference):
        raise ModelError(
            gettext("A parameter must be text such as 'P(lung=yes | smoke=yes)', not {value!r}.").format(
                value=parameter
            )
        )
    locate_parameter(network, parameter)
    return parameter


def resolve_overrides(network: Network, overrides: OverridesLike) -> list[Override]:
    if isinstance(overrides, Mapping):
        return [Override(resolve_parameter(network, key), value) for key, value in overrides.items()]
    override_list = list(overrides)
    if not all(isinstance(override, Override) for override in override_list):
        raise ModelError(gettext("Overrides must map parameters to values, as in {'P(smoke=yes)': 0.3}."))
    return override_list


def set_overrides(network: Network, name: str, overrides: OverridesLike) -> Network:
    """Replace the parameter overrides of the case `name`.

    >>> import bayesdesk as bd
    >>> net = bd.edit.save_case(Network().add("rain", table=[0.2, 0.8]), "Monsoon", {})
    >>> net = set_overrides(net, "Monsoon", {"P(rain=yes)": 0.75})
    >>> bd.apply_case(net, "Monsoon")[0]["rain"].table.tolist()
    [[0.75, 0.25]]
    """
    edited = replace_overrides(network, name, resolve_overrides(network, overrides))
    apply_overrides(network, edited.case(name).overrides)  # raises if they do not apply
    return edited
