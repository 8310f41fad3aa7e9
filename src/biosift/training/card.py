"""Writes a model's card."""

from collections.abc import Iterator, Mapping

from biosift.runtime.spec import ModelSpec
from biosift.schema import Role
from biosift.training.checkpoint import Progress
from biosift.training.recipe import StageRecipe
from biosift.training.stages import Corpus


def render_card(
    spec: ModelSpec, stages: Mapping[str, StageRecipe], corpus: Corpus, seed: int, progress: Mapping[str, Progress]
) -> str:
    lines = [f"# {spec.name}", "", spec.description or "A biosift model.", ""]
    lines += ["## Licence", "", spec.licence, ""]
    if spec.scores:
        lines += [
            "## Scores",
            "",
            f"In percent, for the files in this folder, on {len(corpus.dev)} dev documents. Those documents also chose",
            "the model, so expect a little less on new text.",
            "",
            "| measure | precision | recall | F1 |",
            "|---|---|---|---|",
            *(f"| {name} | {' | '.join(f'{v:.2f}' for v in row.values())} |" for name, row in spec.scores.items()),
            "",
        ]
    lines += ["## Types", "", f"Entities: {', '.join(spec.schema.entities)}.", ""]
    if spec.schema.events:
        lines += ["| event | roles (`?` optional, `+` one or more, `*` any number) |", "|---|---|"]
        lines += [f"| {kind} | {', '.join(map(_role, roles.items()))} |" for kind, roles in spec.schema.events.items()]
        lines += [""]
    lines += ["## Training", "", f"{len(corpus.train)} documents, seed {seed}. `model.json` has every setting.", ""]
    for name, stage in stages.items():
        run = progress[name]
        lines += [
            f"- **{name}**: {', '.join(_parts(stage))}. Epoch {run.best_epoch or run.epoch} of {run.epoch} was kept."
            + (f" Further corpora: {', '.join(extra.corpus for extra in stage.extra)}." if stage.extra else "")
        ]
    if spec.sources:
        lines += ["", "## Sources", "", *(f"- {source}" for source in spec.sources)]
    return "\n".join(lines) + "\n"


def _role(item: tuple[str, Role]) -> str:
    name, rule = item
    return f"{name}{rule.count} (`{'`, `'.join(rule.targets)}`)"


def _parts(stage: StageRecipe) -> Iterator[str]:
    parts = (
        stage.start and f"started from {stage.start}" + f" and averaged with it at {stage.blend}" * bool(stage.blend),
        stage.transformer and stage.transformer.name + (" with entities masked" if stage.mask_entities else ""),
        stage.feed_forward and f"narrowed to {stage.feed_forward} feed-forward units",
        stage.words and "word vectors",
        stage.characters and "a character convolution",
        stage.strings and f"{'pooled ' if stage.strings.pooling else ''}contextual string embeddings",
        stage.lstm and "a BiLSTM",
        stage.tags and f"a CRF over {stage.tags.scheme} tags",
        stage.tags and stage.tags.lexicon and "a lexicon of the corpus's names",
        stage.labels and f"sequence labels ({', '.join(stage.labels.tasks)})",
        stage.pairs and "a pair scorer with learned grouping",
        stage.distil and f"distilled from {' + '.join(stage.distil.teachers)} over model-labelled text",
    )
    return (part for part in parts if isinstance(part, str))
