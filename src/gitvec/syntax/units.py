"""Cut a syntax tree into units and list each unit's nodes.

A unit is a function, a class without its functions, or a file without either. Every terminal
belongs to exactly one, so a change costs only the units that it touches.
"""

from dataclasses import dataclass, field
from itertools import islice

from tree_sitter import Node

from gitvec.errors import Reason, SkipError
from gitvec.runtime import limits
from gitvec.syntax.align import differing, hunks
from gitvec.syntax.grammar import DESCEND, DROP, EMIT, NEST, PUNCTUATED, STATEMENT, TEMPLATE, Grammar


@dataclass(slots=True)
class Unit:
    node: Node
    members: list[Node] | None = None
    """The children to read, if not all."""
    name: str | None = None
    """Its own name, or that of the nearest named unit around it."""
    name_start: int = -1
    """Where its own name stands, if it has one."""
    in_test: bool = False
    depth: int = 0
    place: int = 0
    """How many unchanged units of its level come before it, which tells a moved unit from one that stayed."""
    walk: list[int] = field(default_factory=list)
    """Kind id, depth, first byte and end byte (or, for an inner node, layout or 0) of each node, in preorder."""


def all_units(grammar: Grammar, root: Node, text: bytes) -> list[Unit]:
    units = [Unit(root)]
    for unit in units:
        units += [_nested_unit(grammar, unit, node, depth, text) for node, depth in _walk(grammar, unit)]
    return sorted(units, key=_position)


def named_functions(grammar: Grammar, root: Node, text: bytes) -> list[Unit]:
    """Return the functions that have a name and a body."""
    return [unit for unit in all_units(grammar, root, text) if unit.name_start >= 0 and _has_body(grammar, unit.node)]


def changed_units(
    grammar: Grammar, roots: tuple[Node, Node], texts: tuple[bytes, bytes], max_width: int
) -> tuple[list[Unit], list[Unit]]:
    """Return the units of two versions whose text differs, without entering those that match."""
    level = [
        [Unit(root, members)] if members else []
        for root, members in zip(roots, _members_near_changes(grammar, roots, texts, max_width), strict=True)
    ]
    found: tuple[list[Unit], list[Unit]] = [], []
    while level[0] or level[1]:
        nested = [[(unit, *inner) for unit in units for inner in _walk(grammar, unit)] for units in level]
        old, new = (_texts([node for _, node, _ in inner], text) for inner, text in zip(nested, texts, strict=True))
        for side, positions in enumerate(differing(old, new)):
            found[side].extend(level[side])
            level[side] = [_nested_unit(grammar, *nested[side][position], texts[side]) for position in positions]
            for changed_before, (unit, position) in enumerate(zip(level[side], positions, strict=True)):
                unit.place = position - changed_before
    return sorted(found[0], key=_position), sorted(found[1], key=_position)


def unit_at(grammar: Grammar, root: Node, text: bytes, row: int) -> Unit:
    """Return the innermost named unit on a line, counted from 0, or else the file's top level."""
    lines = text.split(b"\n", row + 1)
    if not 0 <= row < len(lines):
        return Unit(root)
    stop = sum(map(len, lines[:row])) + row + len(lines[row].rstrip())
    start = stop - len(lines[row].strip())
    found = []
    for position in (start, (start + stop) // 2, max(start, stop - 1)):
        unit, node = Unit(root), root
        target = root.descendant_for_byte_range(position, position + 1) or root
        while node != target and (inner := node.child_with_descendant(target)):
            node = inner
            if grammar.actions[node.kind_id] == NEST:
                nested = _nested_unit(grammar, unit, node, unit.depth + 1, text)
                unit = nested if nested.name_start >= 0 else unit
        found.append(unit)
    return max(found, key=lambda unit: unit.depth)


def is_sound_until(node: Node, row: int) -> bool:
    """Whether a node has no syntax error up to the end of a line."""
    while not node.is_error and (broken := next((child for child in node.children if child.has_error), None)):
        node = broken
    return not node.has_error or node.start_point.row > row


def _members_near_changes(
    grammar: Grammar, roots: tuple[Node, Node], texts: tuple[bytes, bytes], max_width: int
) -> tuple[list[Node], list[Node]]:
    """Keep the top-level nodes that changed, and those that a path can reach from them.

    The contexts of the others are the same in both versions, and would only cancel.
    """
    old, new = ([node for node in root.children if not is_comment(grammar.actions, node)] for root in roots)
    kept: tuple[set[int], set[int]] = set(), set()
    for start, stop, new_start, new_stop in hunks(_texts(old, texts[0]), _texts(new, texts[1])):
        for side, nodes, first, last in ((0, old, start, stop), (1, new, new_start, new_stop)):
            # The next node stays even if it is a function: an attribute belongs to what follows it.
            kept[side].update(range(max(first - 1, 0), min(last + 1, len(nodes))))
            for outward in (range(first - 1, -1, -1), range(last, len(nodes))):
                neighbours = (place for place in outward if grammar.actions[nodes[place].kind_id] != NEST)
                kept[side].update(islice(neighbours, max_width))
    return [old[place] for place in sorted(kept[0])], [new[place] for place in sorted(kept[1])]


def _has_body(grammar: Grammar, node: Node) -> bool:
    node = node.child_by_field_name("definition") or node
    if node.kind_id not in grammar.function_ids:
        return False
    # Kotlin's grammar gives the body no field name.
    return bool(node.child_by_field_name("body")) or node.child(node.child_count - 1).type == "function_body"


def _texts(nodes: list[Node], text: bytes) -> list[bytes]:
    return [text[node.start_byte : node.end_byte] for node in nodes]


def _position(unit: Unit) -> tuple[int, int]:
    return unit.node.start_byte, unit.depth


def _walk(grammar: Grammar, unit: Unit) -> list[tuple[Node, int]]:
    """Fill `unit.walk`, and return the units nested directly inside it with their depths.

    This loop meets every node that gitvec reads, so it calls nothing that it can avoid.
    """
    actions, out, nested = grammar.actions, unit.walk, []
    cursor = unit.node.walk()
    down, across, up = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
    decorated = unit.node.child_by_field_name("definition")
    out += (unit.node.kind_id, 0, unit.node.start_byte, 0)
    deepest = limits.NESTING - unit.depth
    for member in unit.members or unit.node.children:
        cursor.reset(member)
        depth = 1
        while depth:
            node: Node = cursor.node  # type: ignore[assignment]
            kind = node.kind_id
            action = actions[kind]
            if action == EMIT:
                out += (kind, depth, node.start_byte, node.end_byte)
            elif action == DESCEND and depth < deepest and down():  # Most nodes take one of the first three ways.
                out += (kind, depth, node.start_byte, 0)
                depth += 1
                continue
            elif action == DROP or (action == STATEMENT and is_comment(actions, node)):
                pass
            elif action == NEST and node != decorated:
                out += (kind, depth, node.start_byte, 0)
                nested.append((node, unit.depth + depth))
            elif action == TEMPLATE and _is_plain_string(actions, node):
                out += (grammar.string_id, depth, node.start_byte, node.end_byte)
            elif down():
                out += (kind, depth, node.start_byte, _layout(actions, node) if action == PUNCTUATED else 0)
                depth += 1
                if depth > deepest:
                    raise SkipError(Reason.NESTING)
                continue
            else:
                out += (kind, depth, node.start_byte, node.end_byte)
            while depth and not across():
                depth -= 1
                up()
    return nested


def _layout(actions: bytes, node: Node) -> int:
    """Hash the kinds of a node's children, punctuation included, as a negative number."""
    kinds = [child.kind_id for child in node.children if not child.is_named or actions[child.kind_id] != DROP]
    return -(hash(tuple(kinds)) % 2**30)


def _is_plain_string(actions: bytes, node: Node) -> bool:
    # PHP interpolates bare variables, which are terminals but not fragments.
    return not any(
        actions[part.kind_id] not in (EMIT, DROP) or part.type == "variable_name" for part in node.named_children
    )


def is_comment(actions: bytes, node: Node) -> bool:
    """Whether a node is a comment, a docstring or mere punctuation."""
    action = actions[node.kind_id]
    if action != STATEMENT:
        return action == DROP
    first = node.child(0)
    if not first.is_named:  # JSX writes a comment as {/* ... */}.
        return all(actions[part.kind_id] == DROP for part in node.children)
    return actions[first.kind_id] == TEMPLATE and node.child_count == 1 and _is_plain_string(actions, first)


def _nested_unit(grammar: Grammar, outer: Unit, node: Node, depth: int, text: bytes) -> Unit:
    # C has no nested functions: what looks like one is a loop macro, such as `for_each(item) { ... }`.
    name_node = None if grammar.language.preprocessed and outer.depth else _name_node(node)
    if name_node is None:
        return Unit(node, None, outer.name, -1, outer.in_test, depth)
    name = " ".join(text[name_node.start_byte : name_node.end_byte][:200].decode(errors="replace").split())
    is_test_scope = name in grammar.language.test_scopes.split() and node.kind_id not in grammar.function_ids
    return Unit(node, None, name, name_node.start_byte, outer.in_test or is_test_scope, depth)


def _name_node(node: Node) -> Node | None:
    node = node.child_by_field_name("definition") or node
    if name := node.child_by_field_name("name"):
        return name
    if inner := node.child_by_field_name("declarator"):  # In C the name lies inside nested declarators.
        while inner.type != "operator_cast" and (
            deeper := (
                inner.child_by_field_name("declarator")
                or inner.child_by_field_name("name")
                or (inner.named_children[-1] if inner.type.endswith("_declarator") and inner.named_children else None)
            )
        ):
            inner = deeper
        return inner
    if node.type == "impl_item":
        return node.child_by_field_name("type")
    # A function without a name goes by what it is assigned to.
    parent = node.parent
    if parent and node in (parent.child_by_field_name("value"), parent.child_by_field_name("right")):
        for field_name in ("name", "key", "left", "property"):
            if target := parent.child_by_field_name(field_name):
                return target.child_by_field_name("property") or target
    return None
