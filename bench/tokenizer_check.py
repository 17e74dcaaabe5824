#!/usr/bin/env python3
"""Compares foretype's token ids with those of Hugging Face's `tokenizers`, and prints foretype's timings.

    tokenizer_check.py build/bench/tokenize MODEL.gguf --code /usr/include /usr/lib/python3*

The reference is --reference TOKENIZER.json, or else is built from the vocabulary and merges in the GGUF file. Where
MODEL.gguf.inp and .out exist, as they do in llama.cpp's models folder, those test vectors are checked too.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import unicodedata
from array import array
from pathlib import Path

import gguf
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

CODE_BYTES, MIXED_BYTES, RUN_BYTES = 8_000_000, 2_000_000, 1_000_000
CODE_SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".js", ".json", ".md", ".py", ".rs", ".ts"}
PATTERNS = {
    "qwen35": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}|"
    r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "qwen2": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "llama-bpe": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "seed-coder": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1}|"
    r" ?[^\s\p{L}\p{N}\r\n]+|\s*[\r\n]+|\s+(?!\S)|\s+",
}
PATTERNS["dbrx"] = PATTERNS["llama-bpe"]
# Controls and Latin; marks, Greek and Cyrillic; Hebrew and Arabic; Indic; Thai; jamo; accented; symbols; kana; Han;
# Hangul; compatibility forms; full-width forms.
SCRIPTS = [
    *[(0, 0x80), (0x80, 0x250), (0x300, 0x370), (0x370, 0x530), (0x590, 0x700), (0x900, 0xE00), (0xE00, 0xF00)],
    *[(0x1100, 0x1200), (0x1E00, 0x2000), (0x2000, 0x2800), (0x3000, 0x3100), (0x4E00, 0x5E00), (0xAC00, 0xD7A4)],
    *[(0xF900, 0xFB50), (0xFF00, 0xFFF0)],
]
JOINTS = ["", " ", " ", "  ", "\n", "\r\n", "\t", " \n ", "'s", "'LL", "'ſ", "12345", "  7", "😀", "👩‍💻", "<|im_end|>"]
JOINTS += ["\u0085", "\u00a0", "\u180e", " \u180e ", "\u2028", "\u3000", "\ufeff", "\x1c", "\x0b", "\uac00\u11a7"]
RUNS = {"letter": "a", "space": " ", "digit": "7", "newline": "\n", "equals": "=", "han": "中", "marks": "\u0301\u0323"}


def reference_from(model: Path) -> Tokenizer:
    fields = gguf.GGUFReader(model).fields
    split, tokens, merges = (fields[f"tokenizer.ggml.{key}"].contents() for key in ["pre", "tokens", "merges"])
    vocabulary = {spelling: token for token, spelling in enumerate(tokens)}
    pairs = [tuple(merge.split(" ")) for merge in merges]
    reference = Tokenizer(models.BPE(vocabulary, pairs, ignore_merges=split == "llama-bpe"))
    if split in {"qwen35", "qwen2", "seed-coder"}:
        reference.normalizer = normalizers.NFC()
    if split in PATTERNS:
        steps = [pre_tokenizers.Split(Regex(PATTERNS[split]), "isolated")]
    elif split in {"smollm", "starcoder", "refact", "command-r", "mellum2"}:
        steps = [pre_tokenizers.Digits(individual_digits=True)]
    elif split in {"gpt-2", "mellum"}:
        steps = []
    else:
        sys.exit(f"no reference is known for the split '{split}'; name the model's tokenizer.json with --reference")
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=split not in PATTERNS)
    reference.pre_tokenizer = pre_tokenizers.Sequence([*steps, byte_level])
    return reference


def code_samples(folders: list[Path]) -> dict[str, str]:
    """In parts of about a megabyte, since the reference needs a hundred times a text's size in memory."""
    paths = sorted(p for folder in folders for p in folder.rglob("*") if p.suffix in CODE_SUFFIXES and p.is_file())
    random.Random(0).shuffle(paths)
    text = ""
    for path in paths:
        text += path.read_bytes()[:100_000].decode(errors="replace")
        if len(text) >= CODE_BYTES:
            return {
                f"code-{start // RUN_BYTES}": text[start : start + RUN_BYTES]
                for start in range(0, CODE_BYTES, RUN_BYTES)
            }
    sys.exit(f"the folders hold under {CODE_BYTES} bytes of code; name more")


def mixed_scripts() -> str:
    """Only long-assigned characters, because the libraries on each side know different versions of Unicode."""
    chance = random.Random(0)
    alphabets = [[c for c in map(chr, range(*s)) if unicodedata.ucd_3_2_0.category(c) != "Cn"] for s in SCRIPTS]
    text = bytearray()
    while len(text) < MIXED_BYTES:
        word = "".join(chance.choices(chance.choice(alphabets), k=chance.randint(1, 6)))
        text += (
            (unicodedata.normalize("NFD", word) if chance.random() < 0.2 else word) + chance.choice(JOINTS)
        ).encode()
    return text.decode()


def published_vectors(model: Path) -> list[tuple[str, list[int]]]:
    """llama.cpp does not compose text, so its vectors count only where NFC changes nothing."""
    inputs, outputs = Path(f"{model}.inp"), Path(f"{model}.out")
    if not inputs.exists():
        return []
    texts = inputs.read_bytes().decode().split("\n__ggml_vocab_test__\n")
    pairs = zip(texts, outputs.read_text().splitlines(), strict=False)
    return [(text, list(map(int, ids.split()))) for text, ids in pairs if unicodedata.is_normalized("NFC", text)]


def our_ids(program: Path, model: Path, texts: dict[str, str], *, show_times: bool) -> dict[str, list[int]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_bytes(text.encode())
        command = [program, model, *(Path(folder, name) for name in texts)]
        subprocess.run(command, check=True, stdout=None if show_times else subprocess.DEVNULL)
        return {name: array("i", Path(folder, f"{name}.ids").read_bytes()).tolist() for name in texts}


def agrees(name: str, ours: list[int], wanted: list[int], reference: Tokenizer) -> bool:
    if ours != wanted:
        first = next((i for i, (a, b) in enumerate(zip(ours, wanted, strict=False)) if a != b), 0)
        for side, ids in [("ours", ours), ("wanted", wanted)]:
            print(f"{name}, {side} at {first}:", [reference.id_to_token(i) for i in ids[max(first - 3, 0) : first + 6]])
    return ours == wanted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--code", type=Path, nargs="+", required=True, help="folders of source files")
    options = parser.parse_args()
    reference = Tokenizer.from_file(str(options.reference)) if options.reference else reference_from(options.model)
    reference.encode_special_tokens = True  # Text stays text.

    texts = code_samples(options.code) | {"mixed-scripts": mixed_scripts()}
    texts |= {f"run-of-{name}": unit * (RUN_BYTES // len(unit.encode())) for name, unit in RUNS.items()}
    ours = our_ids(options.program, options.model, texts, show_times=True)
    results = [agrees(n, ours[n], reference.encode(texts[n], add_special_tokens=False).ids, reference) for n in texts]

    vectors = {f"vector-{i}": vector for i, vector in enumerate(published_vectors(options.model))}
    ours = our_ids(options.program, options.model, {n: text for n, (text, _) in vectors.items()}, show_times=False)
    results += [agrees(name, ours[name], wanted, reference) for name, (_, wanted) in vectors.items()]
    print(f"{sum(results)} of {len(results)} agree: {len(texts)} texts and {len(vectors)} published vectors")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
