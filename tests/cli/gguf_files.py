"""Makes and edits GGUF files, byte by byte."""

import struct


def text(value):
    return struct.pack("<Q", len(value)) + value.encode()


def key(name, value):
    return text(name) + (struct.pack("<I", 8) + text(value) if isinstance(value, str) else struct.pack("<II", 4, value))


def with_keys(gguf, keys):
    """Adds keys, and one more that keeps the weights aligned."""
    added = b"".join(key(*item) for item in keys.items())
    added += key("padding", " " * (-len(added + key("padding", "")) % 32))
    (count,) = struct.unpack_from("<Q", gguf, 16)
    return gguf[:16] + struct.pack("<Q", count + len(keys) + 1) + added + gguf[24:]


def small_gguf(keys, weight_type=0, tensor="weight"):
    header = b"GGUF" + struct.pack("<IQQ", 3, 1, 0) + text(tensor) + struct.pack("<IQIQ", 1, 256, weight_type, 0)
    return with_keys(header + bytes(2048), keys)


def in_shards(gguf, stem, count):
    """The first shard holds the model, and each of the others a tensor that nothing reads."""
    keys = [{"split.no": index, "split.count": count} for index in range(count)]
    shards = [with_keys(gguf, keys[0]), *(small_gguf(each, tensor=f"spare{each['split.no']}") for each in keys[1:])]
    return {f"{stem}-{index + 1:05}-of-{count:05}.gguf": shard for index, shard in enumerate(shards)}
