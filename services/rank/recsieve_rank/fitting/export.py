"""Trace a network into an ONNX graph for one list of any length."""

import io
import warnings

import numpy as np
import torch

from recsieve_rank.models.model import Model
from recsieve_rank.scoring.graph import Graph
from recsieve_rank.scoring.tables import Inputs
from recsieve_shared.arrays import Bytes, Floats


def export(model: Model, example: Inputs[Floats]) -> Bytes:
    """`example` is one list, on which the graph must give the model's own scores."""
    file, tensors = io.BytesIO(), tuple(map(torch.from_numpy, example))
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            model.cpu().eval(),
            tensors,
            file,  # type: ignore[arg-type]
            input_names=list(Inputs._fields),
            output_names=["logits"],
            dynamic_axes={name: {1: "candidates"} for name in ("numbers", "vectors", "wide", "logits")},
            opset_version=17,
            dynamo=False,  # Deprecated, but it takes a tenth of a second, and the newer exporter takes several.
        )
        trained = model(*tensors)[0]
    if not np.allclose(Graph(file.getvalue())(example), trained, rtol=0.01, atol=0.01):
        raise RuntimeError("ONNX Runtime and torch disagree on this network's scores")
    return np.frombuffer(file.getvalue(), np.uint8)
