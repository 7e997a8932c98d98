"""DeBERTa's attention, computed over only the distances that a batch has.

transformers scores every token against all 512 relative positions and then gathers the few that it needs.
This gives the same numbers from the 2·length - 1 distances that occur, through PyTorch's fused attention.
"""

from typing import Any

import torch
from torch import Tensor, nn


class RelativeAttention(nn.Module):
    """softmax((q_i·k_j + q_i·K[i - j] + k_j·Q[i - j]) / √(3d)) · v, with K and Q projected distances."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.query_proj, self.key_proj = original.query_proj, original.key_proj
        self.value_proj = original.value_proj
        self.heads, self.span = original.num_attention_heads, original.pos_ebd_size

    def forward(
        self, hidden: Tensor, mask: Tensor, *_: Any, relative_pos: Tensor, rel_embeddings: Tensor, **__: Any
    ) -> tuple[Tensor, None]:
        projections = self.query_proj, self.key_proj, self.value_proj
        query, key, value = (self._split(project(hidden)) for project in projections)
        scale = (3 * query.shape[-1]) ** -0.5
        buckets = torch.cat([relative_pos[0, :, 0].flip(0), relative_pos[0, 0, 1:]])
        keys, queries = self.distances(rel_embeddings, (buckets + self.span).clamp(0, 2 * self.span - 1))
        bias = _by_distance(query, self._split(keys[None] * scale))
        bias = bias + _by_distance(key, self._split(queries[None] * scale)).mT
        bias = bias.masked_fill(mask[:, :, :1] == 0, torch.finfo(bias.dtype).min)
        attended = nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return attended.transpose(1, 2).flatten(2), None

    def distances(self, embeddings: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """K at these rows of the table of distances, and Q at the same rows in reverse."""
        return self.key_proj(embeddings[rows]), self.query_proj(embeddings[rows.flip(0)])

    def _split(self, states: Tensor) -> Tensor:
        return states.view(*states.shape[:2], self.heads, -1).transpose(1, 2)


def accelerate(model: Any) -> None:
    """Swap the attention of a DeBERTa-v3 model. Any other model is left as it is."""
    config = model.config
    if (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and sorted(config.pos_att_type) == ["c2p", "p2c"]
    ):
        for layer in model.deberta.encoder.layer:
            layer.attention.self = RelativeAttention(layer.attention.self)


def _by_distance(tokens: Tensor, distances: Tensor) -> Tensor:
    """[i, j] is token i · distance j - i + length - 1: each row of the product, shifted by one more."""
    product = torch.einsum("bhid,hjd->bhij", tokens, distances[0])
    length = tokens.shape[2]
    rows = product.flatten(2).narrow(2, length - 1, length * (2 * length - 2))
    return torch.unflatten(rows, 2, (length, 2 * length - 2))[..., :length]
