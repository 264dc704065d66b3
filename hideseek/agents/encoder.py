"""Reading vectors, images and masked sets of entities into one vector.

No weight depends on how many entities there are, and their order changes nothing.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hideseek import plugins
from hideseek.agents.config import NetworkConfig
from hideseek.agents.layers import Dense, normalize
from hideseek.envs.contract import Tensors
from hideseek.envs.spec import Entities, Field, Fields, Image, Vector, mask_name
from hideseek.errors import InputError

_IMAGE_GRID, _IMAGE_CHANNELS = 6, 32


class _RingReader(nn.Module):
    def __init__(self, filters: int) -> None:
        super().__init__()
        self.filters = Dense(3, filters)

    def forward(self, ring: Tensor) -> Tensor:
        # A circular convolution of width 3, as a matrix product: far faster on one channel.
        windows = torch.stack([ring.roll(1, -1), ring, ring.roll(-1, -1)], -1)
        return self.filters(windows).flatten(-2)


class _ImageReader(nn.Module):
    def __init__(self, image: Image) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels, height, width = image.channels, image.height, image.width
        while not layers or max(height, width) > _IMAGE_GRID + 2:
            stride = 2 if max(height, width) > _IMAGE_GRID + 2 else 1
            layers += [nn.Conv2d(channels, _IMAGE_CHANNELS, 3, stride, padding=1), nn.ReLU()]
            channels, height, width = _IMAGE_CHANNELS, -(-height // stride), -(-width // stride)
        self.layers = nn.Sequential(*layers)
        self.size = channels * height * width

    def forward(self, image: Tensor) -> Tensor:
        features = self.layers(image.flatten(0, -4).movedim(-1, 1))
        return features.reshape(*image.shape[:-3], self.size)


def _reader(field: Field, config: NetworkConfig) -> tuple[nn.Module, int]:
    """Return the module that flattens a field that is not a set, and its output's width."""
    if isinstance(field, Image):
        reader = _ImageReader(field)
        return reader, reader.size
    if isinstance(field, Vector) and field.circular and config.lidar_filters:
        return _RingReader(config.lidar_filters), field.size * config.lidar_filters
    return nn.Identity(), field.size


class _QueryAttention(nn.Module):
    """One head for each set, whose query comes from the reader's own features."""

    def __init__(self, sets: dict[str, int], own_size: int, size: int) -> None:
        super().__init__()
        self.names, self.size, self.output_size = list(sets), size, size * len(sets)
        self.embeddings = nn.ModuleList(Dense(width, size) for width in sets.values())
        self.queries = Dense(own_size, self.output_size, relu=False)

    def forward(
        self, own: Tensor, inputs: Tensors, noted: Tensors | None = None
    ) -> tuple[list[Tensor], Tensors]:
        """Args: noted: gets each set's [..., entity] weights."""
        pooled, embedded = [], {}
        queries = self.queries(own).split(self.size, -1)
        for name, embedding, query in zip(self.names, self.embeddings, queries, strict=True):
            if name not in inputs:  # A game with none of this kind.
                pooled.append(torch.zeros_like(query))
                continue
            # With the short entity axis first, every loop runs over a long axis and vectorises.
            tokens = embedded[name] = embedding(inputs[name].movedim(-2, 0).contiguous())
            score = (tokens * query).sum(-1).float() * self.size**-0.5
            weight = score.clamp(max=30).exp() * inputs[mask_name(name)].movedim(-1, 0)
            # The 1 is the weight of attending to nothing, which keeps an empty set finite.
            weight = (weight / (1 + weight.sum(0))).to(tokens.dtype)
            if noted is not None:
                noted[name] = weight.movedim(0, -1)
            pooled.append((tokens * weight[..., None]).sum(0, dtype=tokens.dtype))
        return pooled, embedded


class _SelfAttention(nn.Module):
    """The paper's reader: one residual self-attention block over all entities, then their mean."""

    def __init__(self, sets: dict[str, int], own_size: int, size: int, heads: int) -> None:
        super().__init__()
        self.names, self.heads, self.output_size = list(sets), heads, size
        # Embedding an entity joined with `own` is the sum of two products, one of them shared.
        self.embeddings = nn.ModuleList(
            nn.Linear(width, size, bias=False) for width in sets.values()
        )
        self.contexts = nn.ModuleList(Dense(own_size, size, relu=False) for _ in sets)
        self.own_embedding = Dense(own_size, size, relu=False)
        self.query_key_value = nn.Linear(size, 3 * size, bias=False)
        self.mix = Dense(size, size, relu=False)

    def forward(
        self, own: Tensor, inputs: Tensors, noted: Tensors | None = None
    ) -> tuple[list[Tensor], Tensors]:
        """Args: noted: gets each set's [..., entity] weights from the reader: the heads' mean."""
        # The reader is an entity too, always visible, so that no row is wholly masked.
        rows = {"": self.own_embedding(own)[..., None, :]}
        masks = [torch.ones_like(own[..., :1], dtype=torch.bool)]
        for name, embedding, context in zip(
            self.names, self.embeddings, self.contexts, strict=True
        ):
            if name in inputs:
                rows[name] = embedding(inputs[name]) + context(own)[..., None, :]
                masks.append(inputs[mask_name(name)])
        tokens, mask = normalize(torch.cat(list(rows.values()), -2).relu()), torch.cat(masks, -1)
        parts = self.query_key_value(tokens.flatten(0, -3)).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(
            query, key, value, attn_mask=mask.flatten(0, -2)[:, None, None]
        )
        tokens = normalize(tokens + self.mix(attended.transpose(1, 2).reshape(tokens.shape)))
        mean = (tokens * mask[..., None]).sum(-2) / mask.sum(-1, keepdim=True)
        counts = [row.shape[-2] for row in rows.values()]
        if noted is not None:
            scores = (query[:, :, :1] * key).sum(-1) * key.shape[-1] ** -0.5
            weights = scores.where(mask.flatten(0, -2)[:, None], -torch.inf).softmax(-1).mean(1)
            noted |= dict(list(zip(rows, weights.view_as(mask).split(counts, -1), strict=True))[1:])
        return [mean], dict(zip(rows, tokens.movedim(-2, 0).split(counts), strict=True))


class Encoder(nn.Module):
    def __init__(
        self, fields: Fields, config: NetworkConfig, entity_size: int, output_size: int
    ) -> None:
        super().__init__()
        sets = {name: field.size for name, field in fields.items() if isinstance(field, Entities)}
        readers = {name: _reader(fields[name], config) for name in fields if name not in sets}
        self.names = list(readers)
        self.readers = nn.ModuleList(reader for reader, _ in readers.values())
        flat_size = sum(size for _, size in readers.values()) or 1
        self.own: nn.Module
        if config.attention == "self" and sets:
            self.own, own_size = nn.Identity(), flat_size
        else:
            self.own, own_size = Dense(flat_size, config.own_size), config.own_size
        self.attention: _SelfAttention | _QueryAttention | None = None
        if sets and config.attention == "self":
            self.attention = _SelfAttention(sets, own_size, entity_size, config.heads)
        elif sets:
            self.attention = _QueryAttention(sets, own_size, entity_size)
        pooled_size = self.attention.output_size if self.attention else 0
        self.output = Dense(own_size + pooled_size, output_size, norm=True)

    def blocks(self) -> Tensors:
        """Return views of the weights, named by the set they serve instead of by its position."""
        blocks = dict(self.state_dict())
        if not (attention := self.attention):
            return blocks
        for index, name in enumerate(attention.names):
            for key in [key for key in blocks if f"s.{index}." in key and "attention" in key]:
                blocks[key.replace(f".{index}.", f".of {name}.")] = blocks.pop(key)
        if isinstance(attention, _QueryAttention):
            for key, axis in (
                ("attention.queries.weight", 0),
                ("attention.queries.bias", 0),
                ("output.weight", 1),
            ):
                sizes, whole = [attention.size] * len(attention.names), blocks[key]
                blocks[key], *parts = whole.split([whole.shape[axis] - sum(sizes), *sizes], axis)
                blocks |= {f"{key} of {n}": p for n, p in zip(attention.names, parts, strict=True)}
        return blocks

    def attention_weights(self, inputs: Tensors) -> Tensors:
        """Return each set's [..., entity] weights."""
        noted: Tensors = {}
        self(inputs, noted)
        return noted

    def forward(self, inputs: Tensors, noted: Tensors | None = None) -> tuple[Tensor, Tensors]:
        """Return [..., output_size], and each set's [entity, ..., entity_size] embeddings."""
        flat = [read(inputs[name]) for name, read in zip(self.names, self.readers, strict=True)]
        if not flat:  # Only sets: ask them constant questions.
            mask = next(value for value in inputs.values() if value.dtype == torch.bool)
            flat = [torch.ones_like(mask[..., :1], dtype=torch.float32)]
        own = self.own(torch.cat(flat, -1))
        pooled, embedded = self.attention(own, inputs, noted) if self.attention else ([], {})
        return self.output(torch.cat([own, *pooled], -1)), embedded


class _UsersEncoder(nn.Module):
    """Gives a user's network the single batch axis that torch layers expect."""

    def __init__(self, reference: str, fields: Fields, output_size: int) -> None:
        super().__init__()
        self.name, field = next(iter(fields.items()))
        self.field_axes, self.output_size = len(field.shape), output_size
        with plugins.blaming(f"Building {reference}"):
            self.network = plugins.load(reference)(dict(fields), output_size)
        if not isinstance(self.network, nn.Module):
            raise InputError(f"{reference} must return a torch.nn.Module.")

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensors]:
        leading = inputs[self.name].shape[: -self.field_axes]
        rows = {name: value.flatten(0, len(leading) - 1) for name, value in inputs.items()}
        output, expected = self.network(rows), (leading.numel(), self.output_size)
        if output.shape != expected:
            raise InputError(
                f"The encoder must return shape {expected}, not {tuple(output.shape)}."
            )
        return output.reshape(*leading, -1), {}


def observation_encoder(
    fields: Fields, config: NetworkConfig, entity_size: int, output_size: int
) -> nn.Module:
    """Return the module that reads one agent's observation: ours, or the user's."""
    if config.encoder:
        return _UsersEncoder(config.encoder, fields, output_size)
    return Encoder(fields, config, entity_size, output_size)
