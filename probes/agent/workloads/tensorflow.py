"""TensorFlow 2, eagerly, and TensorFlow 1, in sessions."""

import contextlib
import functools
import importlib
from typing import Any, Callable, Dict, Iterator, List

from . import keras_work
from .backend import CHANNELS, IMAGE_SIDE, Backend, Device, Fallback, Product, convolution_error

IMAGE, FILTER = (1, IMAGE_SIDE, IMAGE_SIDE, CHANNELS), (3, 3, CHANNELS, 1)


def start(tpu: str = "") -> Backend:
    keras_work.use_backend("tensorflow")
    tf = importlib.import_module("tensorflow")
    return Graph(tf, tpu) if tf.__version__.startswith("1.") else Eager(tf, tpu)


class TensorFlow(Backend):
    def __init__(self, tf: Any, tpu: str) -> None:
        self.tf, self.tpu, self.numpy = tf, tpu, importlib.import_module("numpy")

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        tasks: Dict[str, Callable[[], float]] = {}
        if device.kind == "gpu":
            tasks["convolution"] = functools.partial(self.convolve, device)
        if deep and device.kind != "tpu":
            tasks.update(keras_work.exercises(lambda: self.tf.keras, self.numpy, lambda: self.keras_scope(device)))
        return tasks

    def convolution(self) -> Any:
        return self.tf.nn.conv2d(self.tf.ones(IMAGE), self.tf.ones(FILTER), [1, 1, 1, 1], "VALID")

    def convolve(self, device: Device) -> float:
        raise NotImplementedError

    def keras_scope(self, device: Device) -> Any:
        raise NotImplementedError


class Eager(TensorFlow):
    def devices(self, kind: str) -> List[Device]:
        config = self.tf.config.experimental
        if kind == "tpu":
            resolver = self.tf.distribute.cluster_resolver.TPUClusterResolver(tpu=self.tpu)
            if self.tpu != "local":
                self.tf.config.experimental_connect_to_cluster(resolver)
            self.tf.tpu.experimental.initialize_tpu_system(resolver)
            return [Device(kind, "TPU", found.name) for found in config.list_logical_devices("TPU")[:1]]
        if kind == "cpu":
            return [Device(kind, "CPU", "/CPU:0")]
        details: Any = getattr(config, "get_device_details", lambda device: {})
        return [
            Device(kind, details(found).get("device_name", "GPU"), "/GPU:{}".format(index))
            for index, found in enumerate(config.list_physical_devices("GPU"))
        ]

    def placed(self, tensor: Any, device: Device) -> Any:
        if not tensor.device.endswith(device.handle.split("/")[-1]):
            raise Fallback(device.handle, tensor.device)
        return tensor

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        tf = self.tf
        with tf.device(device.handle):
            left, right = tf.identity(self.matrix(a)), tf.identity(self.matrix(b))

        def multiply() -> Any:
            with tf.device(device.handle):
                result = tf.matmul(left, right)
                if device.kind != "cpu":
                    result[0, 0].numpy()  # waits for the device without copying the product
            return result

        return Product(multiply, lambda result: self.placed(result, device).numpy())

    def convolve(self, device: Device) -> float:
        with self.tf.device(device.handle):
            return convolution_error(self.placed(self.convolution(), device).numpy().sum())

    def keras_scope(self, device: Device) -> Any:
        return self.tf.device(device.handle)


class Graph(TensorFlow):
    """Soft placement is off, so an operation runs on its device or raises."""

    def config(self, kind: str, soft: bool = False) -> Any:
        config = self.tf.ConfigProto(allow_soft_placement=soft, device_count={"GPU": 0} if kind == "cpu" else {})
        config.gpu_options.allow_growth = True
        return config

    def session(self, kind: str) -> Any:
        return self.tf.Session(self.tpu if kind == "tpu" else "", config=self.config(kind))

    def devices(self, kind: str) -> List[Device]:
        with self.session(kind) as session:
            found = [device for device in session.list_devices() if device.device_type == kind.upper()]
        if kind != "gpu":
            found = found[:1]
        return [Device(kind, device.device_type, device.name) for device in found]

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        tf, matrices = self.tf, [self.matrix(a), self.matrix(b)]
        with tf.Graph().as_default(), tf.device(device.handle):
            # Variables fed from outside, because constants would be multiplied once, while optimising.
            feeds = [tf.placeholder(tf.float32, matrix.shape) for matrix in matrices]
            factors = [tf.Variable(feed) for feed in feeds]
            result = tf.matmul(*factors)
            session = self.session(device.kind)
        session.run([factor.initializer for factor in factors], dict(zip(feeds, matrices)))
        return Product(lambda: session.run(result.op), lambda _: session.run(result))

    def convolve(self, device: Device) -> float:
        with self.tf.Graph().as_default(), self.tf.device(device.handle), self.session(device.kind) as session:
            return convolution_error(session.run(self.convolution()).sum())

    @contextlib.contextmanager
    def keras_scope(self, device: Device) -> Iterator[None]:
        with self.tf.Graph().as_default(), self.tf.Session(config=self.config(device.kind, soft=True)):
            yield
