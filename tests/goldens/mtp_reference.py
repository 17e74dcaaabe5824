"""Qwen3.5's multi-token prediction layer in NumPy, since transformers ignores it. Weights have Hugging Face names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


class MtpLayer:
    def __init__(self, config: dict[str, Any], weights: dict[str, Array]) -> None:
        self.config = config
        self.weights = {name: values.astype(np.float64) for name, values in weights.items()}

    def norm(self, name: str, x: Array) -> Array:
        scale = 1 + self.weights[f"mtp.{name}.weight"]
        return np.asarray(scale * x / np.sqrt((x * x).mean(-1, keepdims=True) + self.config["rms_norm_eps"]))

    def project(self, name: str, x: Array) -> Array:
        return np.asarray(x @ self.weights[f"mtp.{name}.weight"].T)

    def rotate(self, x: Array) -> Array:
        rope = self.config["rope_parameters"]
        half = int(x.shape[-1] * rope["partial_rotary_factor"]) // 2
        angle = np.arange(len(x))[:, None, None] * float(rope["rope_theta"]) ** (-np.arange(half) / half)
        low, high, rest = np.split(x, [half, 2 * half], axis=-1)
        cos, sin = np.cos(angle), np.sin(angle)
        return np.concatenate([low * cos - high * sin, low * sin + high * cos, rest], axis=-1)

    def attention(self, name: str, x: Array) -> Array:
        rows, size = len(x), self.config["head_dim"]
        group = self.config["num_attention_heads"] // self.config["num_key_value_heads"]
        query, gate = np.split(self.project(f"{name}.q_proj", x).reshape(rows, -1, 2 * size), 2, axis=-1)
        key, value = (self.project(f"{name}.{p}_proj", x).reshape(rows, -1, size).repeat(group, axis=1) for p in "kv")
        query, key = self.rotate(self.norm(f"{name}.q_norm", query)), self.rotate(self.norm(f"{name}.k_norm", key))
        scores = np.einsum("thd,shd->hts", query, key) / np.sqrt(size)
        mixed = np.einsum("hts,shd->thd", softmax(np.where(np.tri(rows, dtype=bool), scores, -np.inf)), value)
        return self.project(f"{name}.o_proj", (mixed * sigmoid(gate)).reshape(rows, -1))

    def swiglu(self, name: str, x: Array) -> Array:
        gate = self.project(f"{name}.gate_proj", x)
        return self.project(f"{name}.down_proj", gate * sigmoid(gate) * self.project(f"{name}.up_proj", x))

    def feed_forward(self, name: str, x: Array) -> Array:
        if "num_experts" not in self.config:
            return self.swiglu(name, x)
        scores = self.project(f"{name}.gate", x)
        least_chosen = np.sort(scores)[:, [-self.config["num_experts_per_tok"]]]
        shares = softmax(np.where(scores >= least_chosen, scores, -np.inf))
        routed = sum(shares[:, [e]] * self.swiglu(f"{name}.experts.{e}", x) for e in range(shares.shape[1]))
        shared = sigmoid(self.project(f"{name}.shared_expert_gate", x)) * self.swiglu(f"{name}.shared_expert", x)
        return np.asarray(routed + shared)

    def __call__(self, states: Array, tokens: list[int]) -> Array:
        embedded = self.norm("pre_fc_norm_embedding", self.weights["model.embed_tokens.weight"][tokens])
        x = self.project("fc", np.hstack([embedded, self.norm("pre_fc_norm_hidden", states)]))
        x = x + self.attention("layers.0.self_attn", self.norm("layers.0.input_layernorm", x))
        x = x + self.feed_forward("layers.0.mlp", self.norm("layers.0.post_attention_layernorm", x))
        return self.norm("norm", x)


def mtp_outputs(
    config: dict[str, Any], weights: dict[str, Array], trunk_states: Array, tokens: list[int]
) -> tuple[Array, Array]:
    """The logits of every row, and of one chained step. `trunk_states` are taken after the final norm."""
    layer = MtpLayer(config, weights)
    head = weights.get("lm_head.weight", weights["model.embed_tokens.weight"])
    states = np.vstack([np.zeros(trunk_states.shape[1]), trunk_states[:-1]])
    drafted = layer(states, tokens)
    chained = layer(np.vstack([states, drafted[-1]]), [*tokens, tokens[0]])
    return drafted @ head.T, chained[-1] @ head.T
