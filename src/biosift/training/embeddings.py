"""Token features: each module turns a batch's inputs into one vector a word."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from biosift.runtime.spec import LanguageModel, Pieces, StageSpec
from biosift.training.recipe import Characters, Transformer, Words

Inputs = Mapping[str, Tensor]


def pick(states: Tensor, places: Tensor) -> Tensor:
    """From each sequence of a batch, the states at its own places."""
    starts = torch.arange(states.shape[0], device=states.device).unsqueeze(1) * states.shape[1]
    return nn.functional.embedding(places + starts, states.flatten(0, 1))


class PieceEmbedding(nn.Module):
    """The pretrained pieces, which may be frozen, and the joined ones, which always learn."""

    def __init__(self, spec: Pieces, size: int) -> None:
        super().__init__()
        self.first_joined = spec.size
        self.pretrained = nn.Embedding(spec.size, size)
        self.joined = nn.Embedding(max(1, len(spec.joined)), size)

    def forward(self, pieces: Tensor) -> Tensor:
        pretrained = self.pretrained(pieces.clamp(max=self.first_joined - 1))
        joined = self.joined((pieces - self.first_joined).clamp(min=0))
        return torch.where((pieces < self.first_joined).unsqueeze(-1), pretrained, joined)


class TransformerFeatures(nn.Module):
    """A Hugging Face encoder's vector for each word's first piece."""

    def __init__(self, settings: Transformer, spec: StageSpec, pieces: Pieces) -> None:
        super().__init__()
        self.settings, self.pieces = settings, pieces
        config = AutoConfig.for_model(**spec.transformer)
        self.encoder = AutoModel.from_config(config, attn_implementation="eager", dtype=torch.float32)
        self.embedding = PieceEmbedding(pieces, self.encoder.get_input_embeddings().embedding_dim)
        self.embedding.pretrained.requires_grad_(not settings.freeze_embeddings)
        self.encoder.set_input_embeddings(None)
        self.encoder.pooler = None
        for module in self.encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout
        self.size: int = config.hidden_size
        if settings.layer_attention:
            self.layer_weights = nn.Parameter(torch.zeros(config.num_hidden_layers))
            self.gain = nn.Parameter(torch.ones(1))

    def forward(self, inputs: Inputs) -> Tensor:
        pieces, firsts = inputs["pieces"], inputs["firsts"]
        real = None if torch.compiler.is_exporting() else pieces != self.pieces.padding  # ONNX batches have no padding
        if self.training and real is not None:
            hidden = real & (torch.rand(pieces.shape, device=pieces.device) < self.settings.word_masking)
            pieces = pieces.masked_fill(hidden, self.pieces.mask)
        attend = self.settings.layer_attention
        output = self.encoder(inputs_embeds=self.embedding(pieces), attention_mask=real, output_hidden_states=attend)
        states: Tensor = self._mix(output.hidden_states[1:]) if attend else output.last_hidden_state
        return pick(states, firsts)

    def _mix(self, layers: tuple[Tensor, ...]) -> Tensor:
        weights: Tensor = self.layer_weights
        if self.training:
            weights = weights.masked_fill(torch.rand_like(weights) < self.settings.layer_dropout, -1e4)
        shares = weights.softmax(0) * self.gain
        return sum((share * layer for share, layer in zip(shares[1:], layers[1:], strict=True)), shares[0] * layers[0])


class WordFeatures(nn.Module):
    """Frozen word vectors, which the runtime looks up."""

    def __init__(self, settings: Words, size: int) -> None:
        super().__init__()
        self.masking, self.size = settings.word_masking, size

    def forward(self, inputs: Inputs) -> Tensor:
        words = inputs["words"]
        vectors = nn.functional.embedding(words, inputs["vectors"])
        if self.training:
            return vectors * (torch.rand(*words.shape, 1, device=words.device) >= self.masking)
        return vectors


class StringFeatures(nn.Module):
    """The states of frozen character language models, which the runtime gathers and pools."""

    def __init__(self, spec: StageSpec) -> None:
        super().__init__()
        self.size = sum(model.size for model in spec.language_models) * (2 if spec.pooling else 1)

    def forward(self, inputs: Inputs) -> Tensor:
        return inputs["context"]


class CharacterModel(nn.Module):
    """A character language model without its output layer."""

    def __init__(self, spec: LanguageModel) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(spec.characters) + 1, spec.embedding)
        self.lstm = nn.LSTM(spec.embedding, spec.size, batch_first=True)

    def forward(self, characters: Tensor, ends: Tensor) -> dict[str, Tensor]:
        return {"states": pick(self.lstm(self.embedding(characters))[0], ends)}


class CharacterFeatures(nn.Module):
    """A convolution over each distinct word's characters, which keeps the case that uncased encoders lose."""

    def __init__(self, settings: Characters, spec: StageSpec) -> None:
        super().__init__()
        self.size = settings.filters
        self.embedding = nn.Embedding(len(spec.characters) + 2, settings.size)
        self.convolution = nn.Conv1d(settings.size, settings.filters, settings.width)

    def forward(self, inputs: Inputs) -> Tensor:
        distinct = self.convolution(self.embedding(inputs["spellings"]).transpose(1, 2)).amax(dim=2).tanh()
        return nn.functional.embedding(inputs["words"], distinct)
