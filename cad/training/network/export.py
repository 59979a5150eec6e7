"""From the fitted network to what detection runs: plain arrays, and graphs without weights."""

import numpy as np
import onnx
from onnx import helper
from torch.nn.utils import fuse_conv_bn_eval

from cad.features.maps.network import GRAPHS, MapNetwork, weight_shapes
from cad.training.network.architecture import Layer, Network

_OPSET, _FILE_VERSION = 13, 7  # old enough for every onnxruntime that the package admits


def export_network(network: Network) -> MapNetwork:
    """Return the network with its normalisation folded into its weights."""
    arrays = {}
    for name, layer in network.eval().named_children():
        if isinstance(layer, Layer):
            layer = fuse_conv_bn_eval(layer.convolution, layer.normalisation)
        weights, biases = (layer.get_parameter(each).detach() for each in ("weight", "bias"))
        arrays[f"{name}_weights"] = np.array(weights.flatten(1).numpy())
        arrays[f"{name}_biases"] = np.array(biases.numpy())
    return MapNetwork(arrays)


def graph_bytes(name: str) -> bytes:
    """Return the file of one of the graphs, which together do what ``Network.forward`` does."""
    nodes, outputs = _grains() if name == "grains" else _groups()
    weights = []
    for array, shape in weight_shapes(name).items():
        tensor = onnx.TensorProto(name=array, dims=shape, data_type=onnx.TensorProto.FLOAT)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="model-file")
        weights.append(tensor)
    channels = next(iter(GRAPHS[name].values()))[1]
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, [1, channels, "y", "x"])],
        [helper.make_tensor_value_info(each, onnx.TensorProto.FLOAT, None) for each in outputs],
        weights,
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_FILE_VERSION)
    return bytes(model.SerializeToString())


def _grains() -> tuple[list[onnx.NodeProto], list[str]]:
    return [
        *_layer("stem", "input", pad=2, stride=2),
        *_layer("grain", "stem"),
        _halve("MaxPool", "grain", "grains"),
        *_layer("shape", "grains"),
        *_layer("surround", "shape"),
        _layer("calcium", "surround", pad=0)[0],
        helper.make_node("DepthToSpace", ["calcium_sum"], ["calcium"], blocksize=2, mode="CRD"),
        _halve("MaxPool", "surround", "shapes"),
    ], ["calcium", "shapes"]


def _groups() -> tuple[list[onnx.NodeProto], list[str]]:
    return [
        *_layer("neighbours", "input"),
        _halve("AveragePool", "neighbours", "cells"),
        *_layer("near", "cells"),
        *_layer("far", "near", pad=2, dilation=2),
        helper.make_node("Add", ["near", "far"], ["context"]),
        *_layer("summary", "context"),
        _layer("cluster", "summary", pad=0)[0],
    ], ["cluster_sum", "summary"]


def _layer(
    name: str, source: str, *, pad: int = 1, stride: int = 1, dilation: int = 1
) -> list[onnx.NodeProto]:
    inputs = [source, f"{name}_weights", f"{name}_biases"]
    geometry = {"pads": [pad] * 4, "strides": [stride] * 2, "dilations": [dilation] * 2}
    return [
        helper.make_node("Conv", inputs, [f"{name}_sum"], None, None, None, None, **geometry),
        helper.make_node("Relu", [f"{name}_sum"], [name]),
    ]


def _halve(how: str, source: str, name: str) -> onnx.NodeProto:
    return helper.make_node(how, [source], [name], kernel_shape=[2, 2], strides=[2, 2])
