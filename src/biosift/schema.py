"""Which entity types there are, and which roles each event type takes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from biosift.document import Document, Event

ANY_EVENT = "<EVENT>"


class Role(Struct, frozen=True, forbid_unknown_fields=True):
    targets: tuple[str, ...]
    """Entity types, event types, or <EVENT> for any event."""
    least: int = 0
    most: int | None = 1
    """None is any number."""

    @property
    def count(self) -> str:
        """As annotation.conf writes it."""
        marks = {(0, 1): "?", (1, 1): "", (0, None): "*", (1, None): "+"}
        return marks.get((self.least, self.most), f"{{{self.least}-{self.most}}}")


class Schema(Struct, frozen=True, forbid_unknown_fields=True):
    entities: tuple[str, ...]
    events: dict[str, dict[str, Role]] = {}
    secondary: tuple[str, ...] = ()
    """Types of sites and locations. They are never given, and are found only as arguments."""

    @property
    def types(self) -> list[str]:
        return [*self.entities, *self.anchored]

    @property
    def anchored(self) -> list[str]:
        """The types whose words an event stage finds."""
        return [*self.events, *self.secondary]

    @property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(role for roles in self.events.values() for role in roles))

    @property
    def needs_entities(self) -> bool:
        """Whether a sentence with no entity can have no event."""
        return all(
            any(rule.least and set(rule.targets).isdisjoint(self.secondary) for rule in roles.values())
            for roles in self.events.values()
        )

    def allows(self, event: str, role: str, target: str) -> bool:
        rule = self.events.get(event, {}).get(role)
        return rule is not None and (target in rule.targets or (target in self.events and ANY_EVENT in rule.targets))

    def complete(self, event: str, roles: Sequence[str]) -> bool:
        """Whether an event with these roles has all that its type requires, and none too often."""
        rules = self.events[event].items()
        return all(rule.least <= roles.count(role) <= (rule.most or len(roles)) for role, rule in rules)

    def without_secondary(self) -> Schema:
        events = {
            kind: {role: rule for role, rule in roles.items() if not set(self.secondary).issuperset(rule.targets)}
            for kind, roles in self.events.items()
        }
        return Schema(self.entities, events)

    def under(self, declared: Schema) -> Schema:
        """These types and roles, under the declared rules wherever those name their targets."""
        events = {
            kind: roles
            | {role: rule for role, rule in declared.events.get(kind, {}).items() if role in roles and rule.targets}
            for kind, roles in self.events.items()
        }
        return replace(self, events=events)

    def restrict(self, document: Document, aliases: Mapping[str, str]) -> Document:
        """The annotations that fit this schema once the types that it lacks are renamed."""
        aliases = {name: kind for name, kind in aliases.items() if name not in self.types}
        entities = [
            replace(entity, type=kind, secondary=kind in self.secondary)
            for entity in document.entities
            if (kind := aliases.get(entity.type, entity.type)) in self.entities + self.secondary
        ]
        types = {entity.id: entity.type for entity in entities}
        events: list[Event] = []
        for event in document.inner_first():
            kind = aliases.get(event.type, event.type)
            arguments = tuple(a for a in event.arguments if self.allows(kind, a.role, types.get(a.ref, "")))
            if kind in self.events and self.complete(kind, [argument.role for argument in arguments]):
                events.append(replace(event, type=kind, arguments=arguments))
                types[event.id] = kind
        return replace(document, entities=tuple(entities), events=tuple(events))


def infer_schema(documents: Sequence[Document]) -> Schema:
    """The tightest schema that the annotations fit."""
    votes = Counter((entity.type, entity.secondary) for document in documents for entity in document.entities)
    secondary = {kind for kind, _ in votes if votes[kind, True] > votes[kind, False]}
    entities = {kind for kind, _ in votes} - secondary
    uses: dict[str, list[Counter[str]]] = defaultdict(list)
    targets: dict[tuple[str, str], set[str]] = defaultdict(set)
    for document in documents:
        types = {entity.id: entity.type for entity in document.entities}
        types |= {event.id: ANY_EVENT for event in document.events}
        for event in document.events:
            arguments = [argument for argument in event.arguments if argument.ref in types]
            uses[event.type].append(Counter(argument.role for argument in arguments))
            for argument in arguments:
                targets[event.type, argument.role].add(types[argument.ref])
    events: dict[str, dict[str, Role]] = {kind: {} for kind in sorted(uses)}
    for kind, roles in events.items():
        for role, _ in sum(uses[kind], Counter[str]()).most_common():
            counts = [use[role] for use in uses[kind]]
            roles[role] = Role(tuple(sorted(targets[kind, role])), min(1, *counts), 1 if max(counts) == 1 else None)
    return Schema(tuple(sorted(entities)), events, tuple(sorted(secondary)))
