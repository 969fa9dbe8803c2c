"""Ways to damage an artifact, after which its checksum is made right again."""

import hashlib
import json
import math
import struct
from dataclasses import dataclass

import numpy as np
import onnx

HEADER = struct.Struct("<8sQQ32s")
ALIGNMENT = 64

NUMBERS = [0, 1, -1, 2, 127, 100_000, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, 2**64, 0.5, -1e30, 1e300]
OTHER_VALUES = [None, "", "x", True, [], {}, [[]], [0], {"x": 0}, math.nan]


def opened(data):
    """The manifest, with each array in its place."""
    length = HEADER.unpack_from(data)[2]
    first = aligned(HEADER.size + length)

    def array(node):
        if "$array" not in node:
            return node
        dtype, shape, offset = node["$array"]
        return np.frombuffer(data, dtype, math.prod(shape), first + offset).reshape(shape)

    return json.loads(data[HEADER.size : HEADER.size + length], object_hook=array)


def sealed(sections):
    """As `write_artifact` does, but it refuses nothing."""
    arrays = bytearray()

    def describe(array):
        offset = len(arrays)
        arrays.extend(array.tobytes().ljust(aligned(array.nbytes), b"\0"))
        return {"$array": [array.dtype.name, array.shape, offset]}

    manifest = json.dumps(sections, default=describe).encode()
    body = manifest.ljust(aligned(HEADER.size + len(manifest)) - HEADER.size, b"\0") + arrays
    return resealed(HEADER.pack(b"RECSIEVE", 1, len(manifest), b"") + body)


def resealed(data):
    return data[: HEADER.size - 32] + hashlib.sha256(data[HEADER.size :]).digest() + data[HEADER.size :]


def aligned(size):
    return size + -size % ALIGNMENT


@dataclass
class Damage:
    description: str
    data: bytes


def damaged(data, seed):
    """One change to one place. Places that differ only in a list's index share one chance."""
    random, sections = np.random.default_rng(seed), opened(data)
    kind = choice(random, ["array"] * 5 + ["value"] * 3 + ["graph"] * 2)
    groups = {}
    for path, holder in places(sections):
        value = holder[path[-1]]
        found = "graph" if path[-1] == "onnx" else "array" if isinstance(value, np.ndarray) else "value"
        if found == kind or (found, kind) == ("array", "graph" if b'"onnx"' not in data else None):
            name = tuple(step for step in path[: 2 if path[0] == "probes" else None] if isinstance(step, str))
            groups.setdefault(name, []).append((path, holder, found))
    path, holder, found = choice(random, choice(random, list(groups.values())))
    change = {"array": changed_array, "value": changed_value, "graph": changed_graph}[found]
    how, holder[path[-1]] = change(holder[path[-1]], random)
    return Damage(f"{'.'.join(map(str, path))}: {how}", sealed(sections))


def places(node, path=()):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield (*path, key), node
        if isinstance(value, dict | list):
            yield from places(value, (*path, key))


def choice(random, options):
    return options[random.integers(len(options))]


def changed_value(value, random):
    if isinstance(value, list) and value and random.random() < 0.8:
        return choice(random, [("shorter", value[:-1]), ("twice", value * 2), ("reversed", value[::-1]), ("[]", [])])
    if isinstance(value, dict) and value and random.random() < 0.8:
        lost = choice(random, list(value))
        return f"without {lost}", {key: one for key, one in value.items() if key != lost}
    if isinstance(value, int | float) and random.random() < 0.9:
        new = choice(random, [*NUMBERS, value + 1, value - 1, value * 2])
    else:
        new = choice(random, OTHER_VALUES)
    return repr(new), new


def changed_array(array, random):
    if not array.size or random.random() < 0.4:
        shapes = {
            "a row fewer": array[:-1],
            "no rows": array[:0],
            "half the rows": array[: len(array) // 2],
            "rows twice": np.concatenate([array, array]),
            "a column fewer": array[..., :-1],
            "no columns": array[..., :0],
            "columns twice": np.concatenate([array, array], axis=-1),
            "another axis": array[..., None],
            "flat": array.ravel(),
            "reversed": array[::-1],
        }
        return choice(random, list(shapes.items()))
    if array.dtype == bool:
        raw, values = array.view(np.uint8).copy(), [0, 1, 2, 255]
    elif array.dtype.kind == "f":
        raw, values = array.copy(), [0, -1, 1e-38, 1e30, -1e30, np.finfo(array.dtype).max, np.nan]
    else:
        bounds = np.iinfo(array.dtype)
        raw, values = array.copy(), [0, -1, bounds.min, bounds.max, int(array.max()) + 1, int(array.max()) + 5000]
    value, count = choice(random, values), choice(random, [1, 1, array.size // 20 + 1, array.size])
    raw.flat[random.permutation(array.size)[:count]] = np.array(value).astype(raw.dtype)
    return f"{value} in {count} places", raw.view(array.dtype)


def changed_graph(array, random):
    model = onnx.load_model_from_string(array.tobytes())
    nodes, number = model.graph.node, choice(random, NUMBERS[:10])
    node = choice(random, nodes)
    tensors = [*model.graph.initializer, *(part.t for node in nodes for part in node.attribute if part.HasField("t"))]
    whole = [tensor for tensor in tensors if tensor.data_type == onnx.TensorProto.INT64 and tensor.raw_data]
    attributes = [part for node in nodes for part in node.attribute if part.HasField("i") or part.ints]
    match random.integers(6):
        case 0 | 1 if whole:
            tensor = choice(random, whole)
            values = np.frombuffer(tensor.raw_data, np.int64).copy()
            values[random.integers(len(values))] = np.array(number).astype(np.int64)
            how, tensor.raw_data = f"a constant becomes {values}", values.tobytes()
        case 2 if attributes:
            attribute = choice(random, attributes)
            how = f"{attribute.name} becomes {number}"
            if attribute.ints:
                attribute.ints[0] = number
            else:
                attribute.i = number
        case 3:
            other = choice(random, nodes).op_type
            how, node.op_type = f"{node.name} becomes {other}", other
        case 4 if node.input:
            other = choice(random, nodes).output[0]
            how, node.input[random.integers(len(node.input))] = f"{node.name} reads {other}", other
        case _:
            return changed_array(array, random)
    return how, np.frombuffer(model.SerializeToString(), np.uint8)
