"""brat's annotation.conf."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from biosift.document import Document, Entity, Event
from biosift.errors import InputError
from biosift.formats.files import read_text
from biosift.formats.standoff_lines import attributes_of, join_lines, type_name
from biosift.formats.standoff_parser import NEGATION, SPECULATION
from biosift.schema import Role, Schema

CONFIGURATION = "annotation.conf"

_MACRO = re.compile(r"(<[\w-]+>)\s*=\s*(.*)")
_ARGUMENT = re.compile(r"([^\s:?*+{]+)([?*+]|\{(\d{1,3})(?:-(\d{1,3}))?\}|):(\S+)")
_COUNTS = {"": (1, 1), "?": (0, 1), "*": (0, None), "+": (1, None)}


def read_configuration(path: Path) -> Schema:
    """The entity and event types. A role that takes <ANY> has no targets."""
    terms: dict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
    macros: dict[str, str] = {}
    section = ""
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", read_text(path)), 1):
        line = re.sub(r"<[\w-]+>(?!\s*=)", lambda name: macros.get(name[0], name[0]), raw.strip())
        if header := re.fullmatch(r"\[(.*)\]", line):
            section = header[1].replace("spans", "entities")
        elif macro := _MACRO.fullmatch(line):
            macros[macro[1]] = macro[2][:100_000]
        elif line.strip("-") and not line.startswith(("#", "!")):  # a rule, a comment, or a heading in the menu
            name, *arguments = line.split(maxsplit=1)
            terms[section][name] = number, "".join(arguments)
    if not (entities := tuple(terms["entities"])):
        raise InputError(f"{path}: no types under [entities]")
    events = {kind: _roles(text, entities, f"{path}:{number}") for kind, (number, text) in terms["events"].items()}
    return Schema(entities, events)


def _roles(text: str, entities: tuple[str, ...], where: str) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for argument in filter(None, map(str.strip, text.split(","))):
        if not (match := _ARGUMENT.fullmatch(argument)):
            raise InputError(f"{where}: {argument!r} is not a role and its types, such as Theme+:Protein|<EVENT>")
        role, mark, least, most, listed = match.groups()
        counts = _COUNTS.get(mark) or (int(least), int(most or least))
        names = [] if "<ANY>" in listed else listed.split("|")
        targets = tuple(kind for name in names for kind in (entities if name == "<ENTITY>" else [name]))
        # Annotations are read without their roles' numbers, so Theme and Theme2 are one role that may come twice.
        if earlier := roles.get(role := role.rstrip("0123456789")):
            counts = earlier.least + counts[0], earlier.most and counts[1] and earlier.most + counts[1]
            targets = tuple(dict.fromkeys(earlier.targets + targets))
        roles[role] = Role(targets, *counts)
    return roles


class Configuration:
    """An annotation.conf that names a schema's types and roles and all those written, to be combined freely."""

    def __init__(self, schema: Schema) -> None:
        self._entities = set(map(type_name, schema.entities + schema.secondary))
        self._events = defaultdict(set, {type_name(k): set(map(type_name, r)) for k, r in schema.events.items()})
        self._relations: dict[str, list[str]] = {}
        self._attributes: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()

    def add(self, document: Document) -> None:
        self._entities.update(type_name(entity.type) for entity in document.entities)
        for event in document.events:
            self._events[type_name(event.type)].update(type_name(argument.role) for argument in event.arguments)
        for relation in document.relations:
            self._relations[type_name(relation.type)] = [type_name(argument.role) for argument in relation.arguments]
        items: list[Entity | Event] = [*document.entities, *document.events]
        self._written.update(type_name(item.type) for item in items)
        for name, value in (pair for item in items for pair in attributes_of(item).items()):
            self._attributes[type_name(name)].update([type_name(value)] if value else [])

    def declared_in(self, path: Path) -> bool:
        """Whether there is such a file, with the types of all the entities and events that were written."""
        with suppress(OSError, InputError):
            return self._written.issubset(read_configuration(path).types)
        return False

    def render(self) -> str:
        return join_lines(
            ["[entities]", *sorted(self._entities), "", "[relations]"],
            ["<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"],
            ["Equiv\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive"],
            (f"{kind}\t{', '.join(f'{role}:<ANY>' for role in roles)}" for kind, roles in self._relations.items()),
            ["", "[events]"],
            (
                f"{kind}\t{', '.join(f'{role}*:<ANY>' for role in sorted(roles))}".rstrip()
                for kind, roles in sorted(self._events.items())
            ),
            ["", "[attributes]", f"{NEGATION}\tArg:<EVENT>", f"{SPECULATION}\tArg:<EVENT>"],
            (
                f"{name}\tArg:<ANY>" + (f", Value:{'|'.join(sorted(values))}" if values else "")
                for name, values in sorted(self._attributes.items())
            ),
        )
