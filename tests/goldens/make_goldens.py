"""Rebuilds this folder: make_goldens.py PATH/TO/llama.cpp/convert_hf_to_gguf.py

Needs torch, transformers and sentencepiece, and llama.cpp's gguf-py folder on PYTHONPATH. Each architecture gets:

  checkpoint/    a tiny seeded model as Hugging Face stores it, in BF16
  model.gguf     the same in F32, from llama.cpp's converter
  expected.gguf  the key `tokens`, and transformers' f32 `logits` for them

The hybrids' expected.gguf also holds `mtp_logits`, whose row t is the MTP head's output for (h[t-1], tokens[t]) with a
zero vector before the start, and `mtp_chain_logits`, one more step fed with the last row's own state and tokens[0].
qwen35moe also comes as a trunk and an MTP sidecar. quants.gguf holds random blocks of each type, and their values.
"""

import argparse
import importlib
import runpy
import shutil
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import gguf
import numpy as np
import torch
from checkpoints import RECIPES, VOCABULARY_SIZE, Recipe, write_checkpoint
from mtp_reference import Array, mtp_outputs
from transformers import AutoModelForCausalLM

HERE = Path(__file__).parent
TOKEN_COUNT = 150  # More than two of transformers' 64-token delta-net chunks.
LEAST_EFFECT = 0.02  # Twenty times the tests' tolerance.

# The byte offsets of the f16 scales in a block, which must stay finite.
SCALE_OFFSETS = {"Q8_0": [0], "Q4_0": [0], "Q5_0": [0], "Q4_K": [0, 2], "Q5_K": [0, 2], "Q6_K": [208]}
SCALE_OFFSETS |= {"Q2_K": [80, 82], "Q3_K": [108], "IQ4_XS": [0], "IQ4_NL": [0], "MXFP4": []}
SCALE_OFFSETS |= {"IQ2_S": [0], "IQ3_XXS": [0], "IQ3_S": [0]}
SCALE_OFFSETS |= {"Q4_1": [0, 2], "Q5_1": [0, 2], "IQ2_XXS": [0], "IQ2_XS": [0]}
# The width of a grid index, and how many there are in a block.
GRID_INDICES = {"IQ2_S": (10, 32), "IQ3_XXS": (8, 64), "IQ3_S": (9, 64), "IQ2_XXS": (8, 32), "IQ2_XS": (9, 32)}


def convert(converter: Path, recipe: Recipe, output: Path, *flags: str) -> None:
    base = importlib.import_module("conversion.base")
    arguments = [str(converter), str(output.parent / "checkpoint"), "--outtype", "f32", "--outfile", str(output)]
    # The converter knows a split only by a hash of the real vocabulary's output. It keeps its flags on the class.
    model_class = importlib.import_module("conversion").get_model_class(recipe.config["architectures"][0])
    with (
        mock.patch.object(base.TextModel, "get_vocab_base_pre", return_value=recipe.split),
        mock.patch.multiple(model_class, no_mtp=False, mtp_only=False),
        mock.patch.object(sys, "argv", [*arguments, "--model-name", f"tiny {output.parent.name}", *flags]),
    ):
        runpy.run_path(str(converter), run_name="__main__")


def require_every_weight_matters(model: Any, tokens: torch.Tensor, logits: torch.Tensor) -> None:
    for name, weight in model.named_parameters():
        saved = weight.clone()
        weight.copy_(saved.roll(1, dims=0 if len(saved) > 1 else -1))
        effect = (model(tokens).logits - logits).abs().max()
        weight.copy_(saved)
        assert effect > LEAST_EFFECT, f"misplacing the rows of {name} moves the logits by only {effect}"


def reference_outputs(
    recipe: Recipe, checkpoint: Path, weights: dict[str, Array], tokens: list[int]
) -> dict[str, Array]:
    model, loading = AutoModelForCausalLM.from_pretrained(
        checkpoint, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
    )
    assert not loading["missing_keys"], loading
    batch = torch.tensor([tokens])
    logits = model(batch).logits
    require_every_weight_matters(model, batch, logits)
    outputs = {"logits": logits[0].numpy()}
    if recipe.has_mtp:
        states = model.model(batch).last_hidden_state[0].numpy()
        outputs["mtp_logits"], outputs["mtp_chain_logits"] = mtp_outputs(recipe.text_config, weights, states, tokens)
    return outputs


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_golden(converter: Path, architecture: str, seed: int) -> None:
    recipe, folder = RECIPES[architecture], HERE / architecture
    shutil.rmtree(folder, ignore_errors=True)
    random = np.random.default_rng(seed)
    weights = write_checkpoint(recipe, folder / "checkpoint", random)
    convert(converter, recipe, folder / "model.gguf")
    if architecture == "qwen35moe":
        convert(converter, recipe, folder / "trunk-without-mtp.gguf", "--no-mtp")
        convert(converter, recipe, folder / "mtp-sidecar.gguf", "--mtp")

    tokens = random.integers(VOCABULARY_SIZE - 20, size=TOKEN_COUNT).tolist()
    writer = gguf.GGUFWriter(folder / "expected.gguf", "expected")
    writer.add_array("tokens", tokens)
    for name, values in reference_outputs(recipe, folder / "checkpoint", weights, tokens).items():
        writer.add_tensor(name, values.astype(np.float32))
    finish(writer)


def use_every_grid_point(blocks: Array, name: str, random: np.random.Generator) -> None:
    index_bits, count = GRID_INDICES[name]
    indices = random.permutation(len(blocks) * count).reshape(-1, count) % 2**index_bits
    if name == "IQ2_XXS":  # The first four bytes of every eight.
        blocks[:, [2 + 8 * (i // 4) + i % 4 for i in range(count)]] = indices
    elif name == "IQ2_XS":  # The low nine bits of every sixteen.
        blocks[:, 2:66:2] = indices % 256
        blocks[:, 3:66:2] = blocks[:, 3:66:2] & 0xFE | indices >> 8
    else:  # The low bytes start at byte 2 of a block, and the upper bits at byte 66.
        blocks[:, 2 : 2 + count] = indices % 256
        if index_bits > 8:
            upper = (indices[..., None] >> np.arange(8, index_bits)) & 1
            blocks[:, 66:74] = np.packbits(upper.reshape(len(blocks), -1), axis=1, bitorder="little")


def write_quants() -> None:
    row_length = 512
    random = np.random.default_rng(0)
    writer = gguf.GGUFWriter(HERE / "quants.gguf", "quants")
    for name in ["F32", "F16", "BF16", *SCALE_OFFSETS]:
        kind = gguf.GGMLQuantizationType[name]
        rows = {"IQ2_S": 16, "IQ2_XS": 8}.get(name, 4)  # Enough for every point of the type's grid.
        if name in SCALE_OFFSETS:
            block_weights, block_bytes = gguf.GGML_QUANT_SIZES[kind]
            blocks = random.integers(256, size=(rows * row_length // block_weights, block_bytes), dtype=np.uint8)
            for offset in SCALE_OFFSETS[name]:
                scales = random.normal(0, 0.01, (len(blocks), 1)).astype(np.float16)
                blocks[:, offset : offset + 2] = scales.view(np.uint8)
            if name in GRID_INDICES:
                use_every_grid_point(blocks, name, random)
            if name == "MXFP4":
                blocks[:, 0] = [0, 1, 2, *random.integers(250, size=len(blocks) - 3)]  # Subnormal scales too.
            stored = blocks.reshape(rows, -1)
        else:
            stored = gguf.quantize(random.normal(size=(rows, row_length)).astype(np.float32), kind)
        writer.add_tensor(name, stored, raw_dtype=kind)
        writer.add_tensor(f"{name}.decoded", gguf.dequantize(stored, kind))
    finish(writer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("converter", type=Path)
    converter = parser.parse_args().converter
    sys.path.insert(0, str(converter.parent))
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    for seed, architecture in enumerate(RECIPES):
        write_golden(converter, architecture, seed)
    write_quants()


if __name__ == "__main__":
    main()
