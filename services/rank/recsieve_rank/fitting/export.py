"""Trace a network into an ONNX graph for one list of any length."""

import io
import warnings

import numpy as np
import torch

from recsieve_rank.models.model import Model
from recsieve_rank.scoring.tables import Inputs
from recsieve_shared.arrays import Bytes, Floats


def export(model: Model, example: Inputs[Floats]) -> Bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            model.cpu().eval(),
            tuple(map(torch.from_numpy, example)),
            file,  # type: ignore[arg-type]
            input_names=list(Inputs._fields),
            output_names=["logits"],
            dynamic_axes={name: {1: "candidates"} for name in ("numbers", "vectors", "wide", "logits")},
            opset_version=17,
            dynamo=False,  # Tracing takes a tenth of a second; the newer exporter takes several.
        )
    return np.frombuffer(file.getvalue(), np.uint8)
