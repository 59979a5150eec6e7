import pytest

for module in ("onnx", "torch"):
    pytest.importorskip(module, reason="install the extra `network`")
