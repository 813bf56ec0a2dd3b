"""A network as one query: the rows, their states, the inference, and the outputs."""

from collections.abc import Mapping

import numpy as np
from sqlglot import exp

from ....validation.decisions import Payoffs
from ..comparisons import state_comparisons
from ..content import NetworkContent
from .dialects import Dialect
from .elimination import eliminate
from .logs import times
from .selects import Selects, step, step_named
from .source import Source, every_column
from .syntax import Sql, all_of, among, call, case, constants, line, named, number, total, verbatim

_ROWS = "brl_rows"


def network_query(content: NetworkContent, source: Source) -> Sql:
    """A key, the table's columns, the prediction, any action, and the class probabilities."""
    network, dialect = content.network, source.dialect
    states = {
        f"s{node}": line(source.readers[v.name].state(state_comparisons(v)), dialect)
        for node, v in enumerate(network.variables[1:], 1)
    }
    if dialect.materializes:
        key, value = "brl_row", exp.Window(this=exp.RowNumber())
    else:
        # The rows may be read twice, in different orders, so their numbers could not be trusted.
        key = "brl_states"
        value, states = _coded(states, key, max(network.sizes), dialect)
    rows = source.select(exp.alias_(value, key), every_column())
    selects, names = eliminate(network, lambda: Selects(_ROWS, key, states, dialect))
    if len(selects.steps) > dialect.most_steps:
        raise ValueError(
            f"This network is too deep for {dialect.name}, which nests at most "
            f"{dialect.most_steps} steps; export it as Python, or fit it with fewer inputs."
        )

    shares = [verbatim(f"p.{name}") for name in names]
    outputs = {name: _best(payoffs, shares, dialect) for name, payoffs in content.choices.items()}
    outputs |= {f"P({label})": share for label, share in zip(content.classes, shares, strict=True)}
    query = exp.Select(expressions=[every_column(), *named(outputs, dialect)])
    query.from_(step_named(_ROWS, "t"), copy=False)
    same_row = among(verbatim(f"p.{key}"), [verbatim(f"t.{key}")])
    query.append("joins", exp.Join(this=step_named(selects.last, "p"), on=same_row))
    if dialect.materializes:
        query.order_by(f"t.{key}", dialect=dialect.writer, copy=False)
    query.set("with_", exp.With(expressions=[step(_ROWS, rows, dialect), *selects.steps]))
    return query


def _coded(
    states: Mapping[str, Sql], key: str, most: int, dialect: Dialect
) -> tuple[Sql, dict[str, Sql]]:
    """A row's states as one text of digits, and each state as it is read back from that text."""
    width = len(str(most)) + 1
    unknown = number(10 ** (width - 1))
    first = number(10 ** (width - 1) + 1)
    parts: list[Sql] = [exp.Literal.string("")] * 2  # CONCAT may need two
    decoded = {}
    for place, (name, state) in enumerate(states.items()):
        parts.append(exp.cast(call("COALESCE", total([state, first]), unknown), "varchar(9)"))
        digits = call("SUBSTRING", verbatim(key), number(place * width + 1), number(width))
        known = call("NULLIF", exp.cast(digits, "int"), unknown)
        decoded[name] = exp.Sub(this=known, expression=first)
    return line(call("CONCAT", *parts), dialect), decoded


def _best(payoffs: Payoffs, shares: list[Sql], dialect: Dialect) -> Sql:
    """The first action that no later one beats, as `Payoffs.best` chooses it."""

    def expected(values: np.ndarray) -> Sql:
        terms = [times(v, share) for v, share in zip(values.tolist(), shares, strict=True) if v]
        return line(total(terms or [number(0)]), dialect)

    least, most = ([expected(row) for row in bound] for bound in payoffs.bounds)
    *actions, last = constants(payoffs.actions.tolist(), dialect)
    unbeaten = (
        all_of([exp.GTE(this=most[index], expression=later) for later in least[index + 1 :]])
        for index in range(len(actions))
    )
    return case(zip(unbeaten, actions, strict=True), last)
