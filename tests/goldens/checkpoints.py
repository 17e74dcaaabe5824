"""Tiny seeded checkpoints, laid out as the published ones are."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mtp_reference import Array
from safetensors.torch import save_file
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.convert_slow_tokenizer import bytes_to_unicode

VOCABULARY_SIZE = 320  # Token b is the byte b; then come the merges, the added tokens and a few rows of padding.
MERGE_LIST = (
    "Ġ Ġ,ĠĠ ĠĠ,ĠĠ Ġ,i n,r e,e r,o n,s e,Ġ t,a t,o r,Ġ a,e n,d e,de f,l f,se lf,Ġ =,h e,Ġt he,u r,ur n,re t,ret urn,"
    "Ġ return,in t,p r,pr int,Ġ i,Ġi f,Ġ f,Ġf or,Ġ in,( ),) :,Ċ Ċ,): Ċ,c o,u n,co un,coun t,count er,Ã ©,Ġ self"
)
MERGES = MERGE_LIST.split(",")
CHAT_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
# Qwen does not mark these as special.
QWEN_TOKENS = [f"<|{name}|>" for name in ["fim_prefix", "fim_middle", "fim_suffix", "fim_pad", "repo_name", "file_sep"]]
QWEN_TOKENS += ["<tool_call>", "</tool_call>", "<think>", "</think>"]
# Nor does Granite these.
GRANITE_TOKENS = [
    f"<|{name}|>" for name in ["fim_prefix", "fim_middle", "fim_suffix", "fim_pad", "filename", "reponame"]
]
GRANITE_CHAT_TOKENS = ["<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>"]
GRANITE_CHAT_TEMPLATE = (
    "{% for m in messages %}<|start_of_role|>{{ m.role }}<|end_of_role|>{{ m.content }}<|end_of_text|>\n{% endfor %}"
    "<|start_of_role|>assistant<|end_of_role|>"
)
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
QWEN_PATTERNS = {
    "qwen2": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "qwen35": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}|"
    r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
}
GRANITE_PATTERN = QWEN_PATTERNS["qwen2"].replace(r"|\p{N}|", r"|\p{N}{1,3}|")


@dataclass
class Recipe:
    split: str
    config: dict[str, Any]
    shards: int = 1
    large_biases: bool = False

    @property
    def text_config(self) -> dict[str, Any]:
        return dict(self.config.get("text_config", self.config))

    @property
    def has_mtp(self) -> bool:
        return "mtp_num_hidden_layers" in self.text_config


def text_config(model_type: str, **fields: Any) -> dict[str, Any]:
    return {
        "model_type": model_type,
        "vocab_size": VOCABULARY_SIZE,
        "hidden_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "hidden_act": "silu",
        "max_position_embeddings": 4096,
        "rms_norm_eps": 1e-6,
        **fields,
    }


def hybrid_config(model_type: str, interval: int, delta_head_size: int, **fields: Any) -> dict[str, Any]:
    rope = {"rope_type": "default", "rope_theta": 1000, "partial_rotary_factor": 0.5}
    return text_config(
        model_type,
        num_hidden_layers=4,
        head_dim=32,
        attn_output_gate=True,
        full_attention_interval=interval,
        layer_types=["linear_attention" if (layer + 1) % interval else "full_attention" for layer in range(4)],
        linear_conv_kernel_dim=4,
        linear_key_head_dim=delta_head_size,
        linear_value_head_dim=delta_head_size,
        linear_num_key_heads=2,
        linear_num_value_heads=4,
        mtp_num_hidden_layers=1,
        rope_parameters={**rope, "mrope_interleaved": True, "mrope_section": [3, 3, 2]},
        **fields,
    )


RECIPES = {
    "qwen35moe": Recipe(
        "qwen35",
        {
            "architectures": ["Qwen3_5MoeForConditionalGeneration"],
            "model_type": "qwen3_5_moe",
            "tie_word_embeddings": False,
            "text_config": hybrid_config(
                "qwen3_5_moe_text",
                interval=4,
                delta_head_size=16,
                num_experts=4,
                num_experts_per_tok=2,
                moe_intermediate_size=32,
                shared_expert_intermediate_size=64,
            ),
            "vision_config": {"depth": 1, "hidden_size": 32},
        },
        shards=2,
    ),
    "qwen35": Recipe(
        "qwen35",
        hybrid_config(
            "qwen3_5_text",
            interval=2,
            delta_head_size=32,
            architectures=["Qwen3_5ForCausalLM"],
            intermediate_size=96,
            tie_word_embeddings=True,
        ),
    ),
    "qwen3moe": Recipe(
        "qwen2",
        text_config(
            "qwen3_moe",
            architectures=["Qwen3MoeForCausalLM"],
            head_dim=32,
            intermediate_size=96,
            num_experts=8,
            num_experts_per_tok=3,
            moe_intermediate_size=32,
            norm_topk_prob=True,
            rope_theta=10000.0,
            tie_word_embeddings=False,
        ),
    ),
    "qwen3": Recipe(
        "qwen2",
        text_config(
            "qwen3",
            architectures=["Qwen3ForCausalLM"],
            head_dim=32,
            intermediate_size=96,
            rope_theta=1000000,
            rope_scaling=None,
            tie_word_embeddings=True,
        ),
    ),
    # Its head size is always the hidden size over the heads.
    "qwen2": Recipe(
        "qwen2",
        text_config(
            "qwen2",
            architectures=["Qwen2ForCausalLM"],
            hidden_size=128,
            intermediate_size=64,
            rope_theta=50000.0,
            sliding_window=4096,
            use_sliding_window=False,
            tie_word_embeddings=True,
        ),
    ),
    "llama": Recipe(
        "smollm",
        text_config(
            "llama",
            architectures=["LlamaForCausalLM"],
            head_dim=32,
            intermediate_size=96,
            rms_norm_eps=1e-5,
            rope_theta=100000,
            tie_word_embeddings=False,
        ),
    ),
    # A dense Granite 4.0 is declared as a hybrid that has no Mamba layer and no expert.
    "granite": Recipe(
        "dbrx",
        text_config(
            "granitemoehybrid",
            architectures=["GraniteMoeHybridForCausalLM"],
            num_attention_heads=2,
            num_key_value_heads=1,
            layer_types=["attention", "attention"],
            position_embedding_type="rope",
            num_local_experts=0,
            num_experts_per_tok=0,
            intermediate_size=96,
            shared_intermediate_size=96,
            embedding_multiplier=3,
            attention_multiplier=0.25,
            residual_multiplier=0.6,
            logits_scaling=1.5,
            mamba_d_conv=4,
            mamba_d_head=16,
            mamba_d_state=16,
            mamba_expand=2,
            mamba_n_groups=1,
            mamba_n_heads=8,
            rope_theta=10000,
            tie_word_embeddings=True,
        ),
    ),
    # YaRN keeps the first 3 of its 16 frequencies, blends the next 6 and slows the rest.
    "qwen3_yarn": Recipe(
        "qwen2",
        text_config(
            "qwen3",
            architectures=["Qwen3ForCausalLM"],
            num_hidden_layers=1,
            head_dim=32,
            intermediate_size=32,
            rope_theta=10000,
            rope_scaling={"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 1024},
            tie_word_embeddings=True,
        ),
    ),
    "qwen2_large_biases": Recipe(
        "qwen2",
        text_config(
            "qwen2",
            architectures=["Qwen2ForCausalLM"],
            num_attention_heads=2,
            num_key_value_heads=1,
            intermediate_size=32,
            rope_theta=1000000,
            tie_word_embeddings=True,
        ),
        large_biases=True,
    ),
}


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def write_tokenizer(split: str, folder: Path) -> None:
    alphabet = bytes_to_unicode()
    spellings = [alphabet[byte] for byte in range(256)] + [merge.replace(" ", "") for merge in MERGES]
    vocabulary = {spelling: token for token, spelling in enumerate(spellings)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [(left, right) for left, right in map(str.split, MERGES)]))
    tokenizer.decoder = decoders.ByteLevel()
    is_granite = split == "dbrx"
    tokenizer.add_special_tokens(GRANITE_CHAT_TOKENS if is_granite else CHAT_TOKENS)
    if split in QWEN_PATTERNS:
        tokenizer.add_tokens([AddedToken(spelling, normalized=False) for spelling in QWEN_TOKENS])
        tokenizer.normalizer = normalizers.NFC()
        cutter = pre_tokenizers.Split(Regex(QWEN_PATTERNS[split]), "isolated")
    elif is_granite:
        tokenizer.add_tokens([AddedToken(spelling, normalized=False) for spelling in GRANITE_TOKENS])
        cutter = pre_tokenizers.Split(Regex(GRANITE_PATTERN), "removed", invert=True)
    else:
        cutter = pre_tokenizers.Digits(True)
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=split == "smollm")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([cutter, byte_level])
    description = json.loads(tokenizer.to_str())
    added = {token["id"]: {k: v for k, v in token.items() if k != "id"} for token in description["added_tokens"]}
    if split == "qwen35":  # Its last few tokens are only in tokenizer_config.json.
        added[len(spellings) + len(added)] = {**added[len(spellings)], "content": "<|audio_pad|>"}
    else:  # The older form.
        description["model"]["merges"] = MERGES
    write_json(folder / "tokenizer.json", description)
    end, template = ("<|end_of_text|>", GRANITE_CHAT_TEMPLATE) if is_granite else ("<|im_end|>", CHAT_TEMPLATE)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": end, "add_bos_token": False}
    write_json(folder / "tokenizer_config.json", {**settings, "added_tokens_decoder": added, "chat_template": template})


def weight_shapes(recipe: Recipe) -> dict[str, tuple[int, ...]]:
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**recipe.text_config))
    shapes = {name: tuple(weight.shape) for name, weight in model.named_parameters()}
    if recipe.has_mtp:
        last_layer, hidden = f"model.layers.{model.config.num_hidden_layers - 1}.", model.config.hidden_size
        shapes |= {name.replace(last_layer, "mtp.layers.0."): s for name, s in shapes.items() if last_layer in name}
        shapes |= {f"mtp.{name}.weight": (hidden,) for name in ["pre_fc_norm_embedding", "pre_fc_norm_hidden", "norm"]}
        shapes["mtp.fc.weight"] = (hidden, 2 * hidden)

    # Experts are published fused in the hybrids' trunks, and one by one elsewhere.
    for name in [name for name in shapes if name.endswith("experts.down_proj")]:
        if name.startswith("mtp.") or not recipe.has_mtp:
            stem = name.removesuffix("down_proj")
            experts, hidden, width = shapes.pop(name)
            del shapes[f"{stem}gate_up_proj"]
            parts = {"gate": (width, hidden), "up": (width, hidden), "down": (hidden, width)}
            shapes |= {f"{stem}{e}.{part}_proj.weight": shape for e in range(experts) for part, shape in parts.items()}
    return shapes


def random_weight(recipe: Recipe, name: str, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """Scaled so that activations stay near 1, where no gate is saturated and no part drowns another."""
    if name.endswith("A_log"):  # Memories from a few tokens to a hundred.
        return random.permutation(np.log(np.geomspace(0.01, 0.5, shape[0])))
    if "norm" in name:
        is_zero_centred = recipe.has_mtp and "linear_attn" not in name
        return random.uniform(0.5, 1.5, shape) - is_zero_centred
    if name.endswith("bias"):
        return random.normal(0, 0.5, shape)
    return random.normal(0, (2 if re.search("embed_tokens|lm_head", name) else 1) / np.sqrt(shape[-1]), shape)


def enlarge_biases(weights: dict[str, torch.Tensor]) -> None:
    """Gives the first layer biases as large as Qwen2.5's, in the pair of each head that RoPE turns most slowly."""
    attention, head_size, pair = "model.layers.0.self_attn.", 32, [15, 31]
    weights[attention + "q_proj.bias"].view(-1, head_size)[:, pair] = torch.tensor([300, 80]).bfloat16()
    weights[attention + "k_proj.bias"][pair] = torch.tensor([316, -120]).bfloat16()
    weights[attention + "k_proj.weight"][pair] /= 64  # Or else one position would get all the attention.


def write_checkpoint(recipe: Recipe, folder: Path, random: np.random.Generator) -> dict[str, Array]:
    """Returns the weights as rounded for storage, under the names of a text-only model."""
    folder.mkdir(parents=True)
    write_json(folder / "config.json", recipe.config)
    write_tokenizer(recipe.split, folder)
    weights = {
        name: torch.tensor(random_weight(recipe, name, shape, random)).bfloat16()
        for name, shape in weight_shapes(recipe).items()
    }
    if recipe.large_biases:
        enlarge_biases(weights)
    stored = weights
    if "vision_config" in recipe.config:
        stored = {re.sub(r"^model\.", "model.language_model.", name): weight for name, weight in weights.items()}
        stored["model.visual.merger.norm.weight"] = torch.ones(32).bfloat16()

    files = [f"model-{shard + 1:05}-of-{recipe.shards:05}.safetensors" for shard in range(recipe.shards)]
    homes = {name: files[i % len(files)] if recipe.shards > 1 else "model.safetensors" for i, name in enumerate(stored)}
    for file in set(homes.values()):
        save_file({name: stored[name] for name in stored if homes[name] == file}, folder / file, {"format": "pt"})
    if recipe.shards > 1:
        write_json(folder / "model.safetensors.index.json", {"metadata": {}, "weight_map": homes})
    return {name: weight.float().numpy() for name, weight in weights.items()}
