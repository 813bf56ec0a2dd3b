"""A network in the Bayesian Interchange Format (BIF 0.15)."""

import json
from itertools import product

from ..networks.names import safe_names
from ..networks.network import Network
from ..networks.variables import Variable

# Keywords, and what a reader would take for the start of a number such as 1e5.
_NO_STATE = r"network|variable|probability|property|type|discrete|default|table|\d+[eE]\w*"
_NO_NAME = rf"{_NO_STATE}|\d+"


def network_bif(network: Network) -> str:
    """The graph and its tables. Names are made plain, and comments give those that changed."""
    names = safe_names(network.names, reserved=_NO_NAME)
    # Readers ignore the letter case of a variable, but not of a state.
    states = [safe_names(variable.states, str, _NO_STATE) for variable in network.variables]
    lines = ["network classifier {", "}"]
    for name, plain, variable in zip(names, states, network.variables, strict=True):
        lines += _renamed(variable, name, plain)
        declaration = f"  type discrete [ {len(plain)} ] {{ {', '.join(plain)} }};"
        lines += [f"variable {name} {{", declaration, "}"]
    for node, parents in enumerate(network.parents):
        given = " | " * bool(parents) + ", ".join(names[parent] for parent in parents)
        lines.append(f"probability ( {names[node]}{given} ) {{")
        rows = network.probabilities[node].reshape(-1, len(states[node])).tolist()
        for combination, row in zip(product(*(states[p] for p in parents)), rows, strict=True):
            start = f"({', '.join(combination)})" if parents else "table"
            lines.append(f"  {start} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _renamed(variable: Variable, name: str, states: list[str]) -> list[str]:
    pairs = zip([name, *states], [variable.name, *variable.states], strict=True)
    return [f"// {new} is {json.dumps(old)}" for new, old in pairs if new != old]
