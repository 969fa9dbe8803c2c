"""Compute a graph's wide layers in 8-bit integers, which is about three times as fast, if its scores barely move.

Each layer's range is fixed here, from training lists, so a candidate's score never depends on the rest of its list.
"""

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import onnx
import onnxruntime
from onnx.helper import make_empty_tensor_value_info, make_node
from onnx.numpy_helper import from_array, to_array

from recsieve_rank.scoring.graph import Graph
from recsieve_rank.scoring.tables import Inputs
from recsieve_shared.arrays import Bytes, Floats

MOST_ERROR = 0.03  # the standard deviation of the change in the logits, over that of the logits

_FEWEST_WEIGHTS = 1 << 13  # in a smaller layer, converting costs what the integers save
_HEADROOM = 1.2  # above the largest input that the sample had
_LARGEST_WEIGHT = 63  # with 127, processors that lack VNNI would overflow


def in_eight_bits(exact: Bytes, sample: Sequence[Inputs[Floats]], most_error: float = MOST_ERROR) -> Bytes:
    """Half of the sample's lists set the ranges, and the others decide whether the exact graph has to stay."""
    model = onnx.load_model_from_string(exact.tobytes())
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    wide = [
        node
        for node in model.graph.node
        if node.op_type == "Gemm"
        and len(node.input) == 3
        and node.input[1] in constants
        and math.prod(constants[node.input[1]].dims) >= _FEWEST_WEIGHTS
    ]
    if not wide or len(sample) < 2:
        return exact

    ranges = _ranges(model, [layer.input[0] for layer in wide], sample[::2])
    for layer, (low, high) in zip(wide, ranges, strict=True):
        _round_inputs(model.graph, layer, to_array(constants[layer.input[1]]), low, high)
    _detach_last_relus(model.graph, wide)
    rounded = model.SerializeToString()

    before, after = (np.concatenate(list(map(Graph(graph), sample[1::2]))) for graph in (exact.tobytes(), rounded))
    return np.frombuffer(rounded, np.uint8) if np.std(after - before) <= most_error * np.std(before) else exact


def _ranges(model: onnx.ModelProto, names: list[str], sample: Sequence[Inputs[Floats]]) -> list[tuple[float, float]]:
    """The lowest and highest that each of the named values gets. Every range holds 0."""
    model = deepcopy(model)
    model.graph.output.extend(map(make_empty_tensor_value_info, dict.fromkeys(names)))
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"], enable_fallback=False
    )
    read = [given.name for given in session.get_inputs()]
    lows, highs = np.zeros(len(names)), np.full(len(names), 1e-6)
    for inputs in sample:
        values = session.run(names, {name: getattr(inputs, name) for name in read})
        lows = np.minimum(lows, [value.min() for value in values])
        highs = np.maximum(highs, [value.max() for value in values])
    return list(zip(lows * _HEADROOM, highs * _HEADROOM, strict=True))


def _round_inputs(graph: onnx.GraphProto, layer: onnx.NodeProto, weights: Floats, low: float, high: float) -> None:
    """Each input of the layer becomes integers times a step. ONNX Runtime sees that, and multiplies the integers."""
    nodes: list[onnx.NodeProto] = []

    def constant(value: np.ndarray | np.generic) -> str:
        graph.initializer.append(from_array(np.asarray(value), f"{layer.name}/constant{len(graph.initializer)}"))
        return graph.initializer[-1].name

    def result_of(operator: str, *inputs: str, **attributes: int) -> str:
        nodes.append(make_node(operator, inputs, [f"{layer.name}/step{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    values, _, bias = layer.input
    step = np.float32((high - low) / 255)
    scale = constant(step), constant(np.uint8(round(-low / step)))
    values = result_of("DequantizeLinear", result_of("QuantizeLinear", values, *scale), *scale)

    transposed = any(attribute.name == "transB" and attribute.i for attribute in layer.attribute)
    outputs_axis = 0 if transposed else 1
    largest = np.abs(weights).max(axis=1 - outputs_axis, keepdims=True)
    steps = np.maximum(largest, largest.max() / 100 + 1e-20) / _LARGEST_WEIGHT  # a finer one could overflow the bias
    integers, steps = np.rint(weights / steps).astype(np.int8), steps.ravel()
    zeros = np.zeros(len(steps), np.int8)
    rounded = result_of("DequantizeLinear", *map(constant, (integers, steps, zeros)), axis=outputs_axis)

    bias_steps = constant(steps * step)  # a bias may be the request's share of the layer, so the graph rounds it
    bias = result_of("Cast", result_of("Div", bias, bias_steps), to=onnx.TensorProto.INT32)
    bias = result_of("DequantizeLinear", bias, bias_steps, axis=0)

    place = list(graph.node).index(layer)
    graph.initializer.remove(next(tensor for tensor in graph.initializer if tensor.name == layer.input[1]))
    layer.input[:] = values, rounded, bias
    for node in reversed(nodes):
        graph.node.insert(place, node)


def _detach_last_relus(graph: onnx.GraphProto, layers: list[onnx.NodeProto]) -> None:
    """ONNX Runtime keeps a layer in floats if it goes straight into a Relu whose result isn't rounded again."""
    rounded_again = {node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    results = {layer.output[0] for layer in layers}
    for place, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Relu" and node.input[0] in results and node.output[0] not in rounded_again:
            same = f"{node.name}/same"
            graph.node.insert(place, make_node("Flatten", node.input, [same]))
            node.input[0] = same
