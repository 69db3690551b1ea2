"""CTranslate2 runs only models, so the product is the pooling layer of an encoder that otherwise changes nothing."""

import importlib
import sys
import tempfile
from typing import Any, List

from .backend import Backend, Device, Fallback, Product

SCALE = 2.0**-10  # keeps the pooling layer's tanh where it can be undone
WIDTH = 8  # of the feed-forward layer, whose weights are all zero


class Ctranslate2(Backend):
    def __init__(self) -> None:
        self.library: Any = importlib.import_module("ctranslate2")
        self.numpy = importlib.import_module("numpy")
        # The specs would import PyTorch, whose CUDA libraries would then stand in for those that a program lacks.
        modules: Any = sys.modules
        modules.setdefault("torch", None)
        self.specs: Any = importlib.import_module("ctranslate2.specs")

    def devices(self, kind: str) -> List[Device]:
        if kind != "gpu":
            return [Device(kind, "CPU", ("cpu", 0))] if kind == "cpu" else []
        return [Device(kind, "GPU", ("cuda", index)) for index in range(self.library.get_cuda_device_count())]

    def model(self, rows: Any, weights: Any) -> str:
        """The folder of an encoder whose pooled output for token i is tanh(rows[i] @ weights)."""
        size = len(weights)

        def zeros(*shape: int) -> Any:
            return self.numpy.zeros(shape, "float32")

        encoder = self.specs.TransformerEncoderSpec(1, 1, no_final_norm=True)
        encoder.scale_embeddings = False
        encoder.embeddings[0].weight = rows
        encoder.position_encodings.encodings = zeros(1, size)
        attention, feed_forward = encoder.layer[0].self_attention, encoder.layer[0].ffn
        for norm in (attention.layer_norm, feed_forward.layer_norm):
            norm.gamma, norm.beta = zeros(size), zeros(size)
        attention.linear[0].weight, attention.linear[1].weight = zeros(3 * size, size), zeros(size, size)
        feed_forward.linear_0.weight, feed_forward.linear_1.weight = zeros(WIDTH, size), zeros(size, WIDTH)
        spec = self.specs.TransformerEncoderModelSpec(encoder, pooling_layer=True)
        spec.pooler_dense.weight = weights  # it is symmetric, so its transposition changes nothing
        spec.register_vocabulary([str(index) for index in range(size)])
        spec.validate()
        folder = tempfile.mkdtemp()
        spec.save(folder)
        return folder

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        name, index = device.handle
        folder = self.model(self.matrix(a) * SCALE, self.matrix(b))
        encoder = self.library.Encoder(folder, name, device_index=index, compute_type="float32")
        if encoder.device != name:
            raise Fallback(name, encoder.device)
        tokens = [[index] for index in range((len(a) + 1) // 2)]

        def fetch(output: Any) -> Any:
            pooled = output.pooler_output
            if name != "cpu":
                pooled = pooled.to_device(self.library.Device.cpu)
            return self.numpy.arctanh(self.numpy.array(pooled)) / SCALE

        return Product(lambda: encoder.forward_batch(tokens), fetch)


start = Ctranslate2
