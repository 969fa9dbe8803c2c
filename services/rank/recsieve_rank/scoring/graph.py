"""Run an ONNX graph that came from an artifact, after checking that it is only arithmetic."""

import onnx
import onnxruntime

from recsieve_rank.scoring.tables import Inputs
from recsieve_shared.arrays import Floats

# No control flow, no randomness, and nothing that reads a file.
OPERATORS = {
    *("Add", "Sub", "Mul", "Div", "Neg", "MatMul", "Gemm", "ReduceSum", "GRU"),
    *("Relu", "PRelu", "Sigmoid", "Tanh", "Softmax", "Equal", "Where", "Cast"),
    *("Constant", "ConstantOfShape", "Identity", "Shape", "Reshape", "Flatten", "Squeeze", "Unsqueeze"),
    *("Transpose", "Expand", "Concat", "Split", "Slice", "Gather", "Tile", "Pad", "QuantizeLinear", "DequantizeLinear"),
}


class Graph:
    def __init__(self, serialised: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            _check(onnx.load_model_from_string(serialised))
            self._session = onnxruntime.InferenceSession(
                serialised, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            self._read = [(read.name, Inputs._fields.index(read.name)) for read in self._session.get_inputs()]
        except Exception as error:  # Neither protobuf's errors nor ONNX Runtime's have a narrower base.
            raise ValueError(f"the network's graph can't be used: {error}") from error

    def __call__(self, inputs: Inputs[Floats]) -> Floats:
        try:
            return self._session.run(["logits"], {name: inputs[place] for name, place in self._read})[0][0]
        except Exception as error:
            raise ValueError(f"the network's graph doesn't fit its inputs: {error}") from error


def _check(model: onnx.ModelProto) -> None:
    graph = model.graph
    if model.functions or graph.sparse_initializer:
        raise ValueError("it defines functions or sparse tensors")
    tensors = list(graph.initializer)
    for node in graph.node:
        if node.domain or node.op_type not in OPERATORS:
            raise ValueError(f"the operator {node.op_type} isn't allowed")
        for attribute in node.attribute:
            if attribute.HasField("g") or attribute.graphs or attribute.HasField("sparse_tensor"):
                raise ValueError(f"a {node.op_type} holds a graph or a sparse tensor")
            tensors += [attribute.t, *attribute.tensors]
    if any(tensor.external_data or tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in tensors):
        raise ValueError("it names a file outside the artifact")
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    for divisor in (node.input[1] for node in graph.node if node.op_type == "Div"):
        # Dividing integers can end the process.
        if divisor not in constants or constants[divisor].data_type != onnx.TensorProto.FLOAT:
            raise ValueError("it divides by something other than a float constant")
