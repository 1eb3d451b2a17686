"""Convert the blocks of a .dne file to nodes and notes."""

import math
import re

from bayesdesk.core.errors import ModelError
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.formats.common.extras import SYNTAX_PREFIX, Dependency
from bayesdesk.formats.common.network_builder import NetworkBuilder, Node
from bayesdesk.formats.common.numbers import (
    format_interval_names,
    format_number_literal,
    parse_bound,
    parse_integer,
)
from bayesdesk.formats.common.scanner import Scanner
from bayesdesk.formats.common.unsupported import create_unsupported_error
from bayesdesk.formats.netica import dialect
from bayesdesk.formats.netica.blocks import NodeBlock
from bayesdesk.formats.netica.dialect import NOTE_OFFSET
from bayesdesk.formats.netica.findings import read_finding
from bayesdesk.formats.netica.links import fix_constant_value, mark_inputs
from bayesdesk.formats.netica.table_reader import read_table
from bayesdesk.model.diagram import Note
from bayesdesk.model.domains import Intervals, Numbers, Range, are_valid_bounds
lazy from bayesdesk.formats.netica.equations import read_equations
lazy from bayesdesk.model.nodes.continuous import ContinuousVariable
lazy from bayesdesk.model.nodes.decision import Decision
lazy from bayesdesk.model.nodes.utility import Utility

_FIELD_DEPENDENCIES: dict[str, Dependency] = {
    "equation": "table",
    "eqndirty": "table",
    "inputs": "family",
    "numcases": "family",
}
_NODE_KINDS = ("NATURE", "DECISION", "UTILITY")
_PARENT_ONLY_KINDS = ("CONSTANT", "DISCONNECTED")
"""The kinds that become a node only if they have a child."""
_NONZERO_DELAY = re.compile(r"[1-9]")


def add_nodes(scanner: Scanner, builder: NetworkBuilder, blocks: list[NodeBlock], view_name: str) -> None:
    parent_names = {
        name for block in blocks if block.kind in _NODE_KINDS for name in block.lists.get("parents", ())
    }
    node_blocks, hidden_blocks = list[NodeBlock](), list[NodeBlock]()
    for block in blocks:
        is_hidden = block.kind in _PARENT_ONLY_KINDS and block.name not in parent_names
        (hidden_blocks if is_hidden else node_blocks).append(block)
    if unsupported_nodes := [
        (block.name, kind, block.offset) for block in node_blocks if (kind := _get_unsupported_kind(block))
    ]:
        raise create_unsupported_error(builder.source, unsupported_nodes)
    nodes = [(builder.add_node(block.name, block.offset), block) for block in node_blocks]
    for node, block in nodes:
        with builder.source.attach_error_location(block.offset):
            _read_domain(builder, node, block)
    for node, block in nodes:
        builder.source.job.check()
        with builder.source.attach_error_location(block.offset):
            read_table(scanner, builder, node, block)
            if block.kind == "CONSTANT":
                fix_constant_value(scanner, builder, node, block)
            else:
                read_finding(builder, node, block)
    if inputs := [node for node, block in nodes if block.kind == "DISCONNECTED"]:
        mark_inputs(builder, inputs)
    _add_constants(scanner, builder, hidden_blocks)
    if equation_nodes := [(node, block) for node, block in nodes if block.has_equation]:
        read_equations(builder, equation_nodes, blocks)
    for node, block in nodes:
        _read_display(node, block, view_name)
    if names := [
        node.name for node, block in nodes if node.table and dialect.IMPOSSIBLE_TOKEN in block.table_tokens
    ]:
        builder.source.notices.append(
            ngettext(
                "The CPT of {names} has entries marked as impossible. A whole row of them is read"
                " as uniform, which has no effect while its parent configuration has probability "
                "0.",
                "The CPTs of {names} have entries marked as impossible. A whole row of them is "
                "read as uniform, which has no effect while its parent configuration has "
                "probability 0.",
                len(names),
            ).format(names=format_name_list(names))
        )


def _get_unsupported_kind(block: NodeBlock) -> str | None:
    if block.kind not in (*_NODE_KINDS, *_PARENT_ONLY_KINDS):
        return block.kind.lower()
    if block.kind == "CONSTANT" and (
        block.lists.get("parents") or not (block.is_discrete or block.lists.get("levels"))
    ):
        return "constant_parent"
    if _NONZERO_DELAY.search(block.raw_statements.get("delays", "")):
        return "delayed_parent"
    return None


def _read_domain(builder: NetworkBuilder, node: Node, block: NodeBlock) -> None:
    """Set the kind, the states and the domain with its unit."""
    if block.kind == "UTILITY":
        node.node_type = Utility
        if levels := block.lists.get("levels"):
            node.store_text("scale", "discrete = FALSE", "states")
            node.store_text("scale", f"levels = ({', '.join(levels)})", "states")
    elif block.is_discrete or block.lists.get("levels"):
        if block.kind == "DECISION":
            node.node_type = Decision
        _read_states(builder, node, block)
    elif block.kind == "DECISION":
        raise ModelError(gettext("The continuous decision '{name}' needs levels.").format(name=node.name))
    elif block.table_field == "functable" or (block.has_equation and not block.table_field):
        node.node_type = ContinuousVariable
    else:
        raise ModelError(
            gettext(
                "'{name}' is a continuous node, which needs levels, or an equation instead of a CPT."
            ).format(name=node.name)
        )
    domain = node.variable_fields.get("domain", None if node.states else Range())
    if domain and (unit := block.get_string("units")):
        node.variable_fields["domain"] = domain.with_unit(unit)
        del block.raw_statements["units"]


def _read_states(builder: NetworkBuilder, node: Node, block: NodeBlock) -> None:
    tokens = block.lists.get("levels", [])
    levels = [parse_bound(token) for token in tokens]
    titles = block.lists.get("statetitles", [])
    node.states = block.lists.get("states", [])
    if not node.states or "numstates" in block.texts:
        fields = [
            key
            for key in ("numstates", "states", "statetitles")
            if block.texts.get(key) or block.lists.get(key)
        ]
        node.store_text(dialect.STATE_FIELDS, " ".join(fields))
    if not node.states:
        level_titles = (
            list(map(format_number_literal, levels)) if block.is_discrete else format_interval_names(levels)
        )
        titles = titles or level_titles
        cardinality = max(len(titles), len(level_titles), parse_integer(block.texts.get("numstates", "0")))
        builder.reserve_cells(64 * (cardinality - len(titles)), block.offset)
        node.states = dialect.generate_state_names(cardinality)
    node.state_labels = dict(enumerate(titles))
    node.state_descriptions = dict(enumerate(block.lists.get("statecomments", ())))
    if not block.is_discrete and len(levels) == len(node.states) + 1 and are_valid_bounds(levels):
        node.variable_fields["domain"] = Intervals(levels)
    elif block.is_discrete and levels and len(levels) == len(node.states) and all(map(math.isfinite, levels)):
        node.variable_fields["domain"] = Numbers(levels)
    elif levels:
        node.stored_texts["scale", "states"] = [
            f"discrete = {str(block.is_discrete).upper()}",
            f"levels = ({', '.join(tokens)})",
        ]


def _read_display(node: Node, block: NodeBlock, view_name: str) -> None:
    node.variable_fields |= {
        "label": block.texts.get("title", ""),
        "description": block.texts.get("comment", ""),
        "position": block.center,
    }
    for key in ("title", "comment"):
        if block.texts.get(key) == "":
            node.store_text(dialect.DEFAULT_FIELDS, f'{key} = ""')
    if block.is_kind_implied:
        node.store_text(dialect.IMPLIED_KIND, block.kind)
    if block.view_name not in ("", view_name):
        node.store_text(dialect.VIEW_NAME, block.view_name)
    for key, text in block.raw_statements.items():
        node.store_text("node", text, _FIELD_DEPENDENCIES.get(key, ""))
    for text in block.extra_views:
        node.store_text("further views", text)
    for text in block.visual_statements:
        node.store_text("visual", text, "family" if text.startswith("link") else "")


def _add_constants(scanner: Scanner, builder: NetworkBuilder, blocks: list[NodeBlock]) -> None:
    """Convert text-only constants to notes, and store the others, which equations refer to."""
    notes = [block for block in blocks if _is_note(block)]
    texts = [[block.texts.get(key, "") for key in ("title", "comment")] for block in notes]
    note_texts = [
        "\n\n".join(filter(None, fields)) or _get_untitled_text(block.name)
        for block, fields in zip(notes, texts, strict=True)
    ]
    for block, (title, comment), text, section in zip(
        notes, texts, note_texts, dialect.get_note_sections(note_texts), strict=True
    ):
        x, y = block.center or NOTE_OFFSET
        builder.notes.append(Note(text, (x - NOTE_OFFSET[0] + 0.0, y - NOTE_OFFSET[1] + 0.0)))
        stored_sections = {
            section: list(block.raw_statements.values()),
            f"{section} visual": block.visual_statements,
            f"{section} further views": block.extra_views,
            f"{section} name": [] if block.name == f"Note{len(builder.notes)}" else [block.name],
            f"{SYNTAX_PREFIX}{section}": [] if text == title else [title, comment],
        }
        builder.stored_texts |= {
            (name, ""): statements for name, statements in stored_sections.items() if statements
        }
    if constants := [block for block in blocks if not _is_note(block)]:
        _store_constants(scanner, builder, constants)


def _get_untitled_text(name: str) -> str:
    """Return `name`, unless it is one that the writer generates, which marks an empty note."""
    return "" if name.startswith("Note") and name.removeprefix("Note").isdigit() else name


def _is_note(block: NodeBlock) -> bool:
    return block.kind == "CONSTANT" and not (
        "value" in block.texts or block.lists.keys() - {"parents"} or block.table_field == "functable"
    )


def _store_constants(scanner: Scanner, builder: NetworkBuilder, constants: list[NodeBlock]) -> None:
    """Store the text of `constants`, preceded by all that they inherit from as class definitions."""
    blocks, pending_blocks = {}, list(constants)
    while pending_blocks:
        if (block := pending_blocks.pop()).offset not in blocks:
            blocks[block.offset] = block
            pending_blocks += block.bases
    constant_offsets = {block.offset for block in constants}
    for start, block in sorted(blocks.items()):
        text = scanner.text[start : block.end]
        is_declared = start in constant_offsets or text[:6].lower() == "define"
        builder.store_text("constants", text if is_declared else f"define {text}")
        scanner.stored_spans[start] = block.end
    builder.source.notices.append(
        ngettext(
            "The constant {names} is not a chance variable, and is not shown.",
            "The constants {names} are not chance variables, and are not shown.",
            len(constants),
        ).format(names=format_name_list([block.name for block in constants]))
    )
