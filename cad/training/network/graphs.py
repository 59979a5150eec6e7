"""The graphs that detection runs, which hold no weights."""

from typing import Any

import onnx
from onnx import helper

from cad.features.maps.layers import PIXELS_PER_SIDE, Design, Layer

_OPSET, _FILE_VERSION = 13, 7  # old enough for every onnxruntime that the package admits
_POOLS = {"max": "MaxPool", "mean": "AveragePool"}
_HALVING = {"kernel_shape": [2, 2], "strides": [2, 2]}


def graph_bytes(design: Design, part: str) -> bytes:
    """Return the file of one of the graphs, which together do what ``Network.forward`` does."""
    chain = _Chain()
    *body, head = (layer for layer, _ in design.layers(part))
    signal = "input"
    for layer in body:
        signal = chain.layer(layer, signal)
    outputs = [chain.convolution(head, signal), signal]
    if part == "grains":
        outputs = [
            chain.node("DepthToSpace", outputs[:1], blocksize=PIXELS_PER_SIDE, mode="CRD"),
            chain.node("MaxPool", [signal], **_HALVING),
        ]
    weights = []
    for array, shape in design.weight_shapes(part).items():
        tensor = onnx.TensorProto(name=array, dims=shape, data_type=onnx.TensorProto.FLOAT)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="model-file")
        weights.append(tensor)
    _, channels = next(design.layers(part))
    graph = helper.make_graph(
        chain.nodes,
        part,
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, [1, channels, "y", "x"])],
        [helper.make_tensor_value_info(each, onnx.TensorProto.FLOAT, None) for each in outputs],
        weights,
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_FILE_VERSION)
    return bytes(model.SerializeToString())


class _Chain:
    """A graph's nodes. Each method adds some, and returns the name of the last one's output."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []

    def node(self, operation: str, inputs: list[str], **settings: Any) -> str:
        name = f"{operation}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, inputs, [name], **settings))
        return name

    def convolution(self, layer: Layer, source: str) -> str:
        return self.node(
            "Conv",
            [source, f"{layer.name}_weights", f"{layer.name}_biases"],
            pads=[layer.padding] * 4,
            strides=[layer.stride] * 2,
            dilations=[layer.dilation] * 2,
        )

    def layer(self, layer: Layer, source: str) -> str:
        output = self.node("Relu", [self.convolution(layer, source)])
        if layer.added:
            output = self.node("Add", [source, output])
        if layer.halved_by:
            output = self.node(_POOLS[layer.halved_by], [output], **_HALVING)
        return output
