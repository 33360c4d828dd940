"""One interface to PyTorch and CuPy, for the tests."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest

from onchip import _frameworks, _library

LAYOUTS = ("dense", "offset", "sliced", "transposed", "reversed")


class Framework:
    def put(self, values, layout="dense"):
        """The values on the GPU. But for "dense", they are a view of a larger or another array."""
        values = np.asarray(values)
        if layout == "offset":
            flat = self.dense(np.concatenate([np.ones(1, values.dtype), values.ravel()]))
            return flat[1:].reshape(values.shape)
        if layout == "sliced" and values.ndim:
            return self.dense(np.repeat(values, 2, axis=-1))[..., ::2]
        if layout == "transposed" and values.ndim > 1:
            return self.dense(values.swapaxes(0, -1)).swapaxes(0, -1)
        if layout == "reversed" and values.ndim and not isinstance(self, Torch):
            return self.dense(values[::-1])[::-1]
        return self.dense(values)


class Torch(Framework):
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("needs a GPU")
        self.kind = self.module.Tensor

    def dense(self, values):
        return self.module.from_numpy(values.copy()).cuda()

    def get(self, array):
        assert isinstance(array, self.kind)
        return array.cpu().numpy()

    def broadcast(self, array, shape):
        return array.expand(shape)

    def new_stream(self):
        return self.module.cuda.Stream()

    def using(self, stream):
        return self.module.cuda.stream(stream)

    def delay(self):
        """Keeps the current stream busy for about a third of a second."""
        self.module.cuda._sleep(600_000_000)

    def is_idle(self, stream):
        return stream.query()

    def synchronize(self):
        self.module.cuda.synchronize()

    @contextlib.contextmanager
    def capture(self):
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            yield graph.replay


class CuPy(Framework):
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        if not self.module.is_available():
            pytest.skip("needs a GPU")
        self.kind = self.module.ndarray
        self._delay = self.module.RawKernel(
            """extern "C" __global__ void delay() {
              for (long long start = clock64(); clock64() - start < 600000000;) {}
            }""",
            "delay",
        )

    def dense(self, values):
        return self.module.array(values, order="C")

    def get(self, array):
        assert isinstance(array, self.kind)
        return array.get()

    def broadcast(self, array, shape):
        return self.module.broadcast_to(array, shape)

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def using(self, stream):
        return stream

    def delay(self):
        self._delay((1,), (1,), ())

    def is_idle(self, stream):
        return stream.done

    def synchronize(self):
        self.module.cuda.Device().synchronize()

    @contextlib.contextmanager
    def capture(self):
        graphs = []
        self.synchronize()
        with self.new_stream() as stream:
            stream.begin_capture()
            try:
                yield lambda: graphs[0].launch()
            finally:
                graphs.append(stream.end_capture())


class HostArray(np.ndarray):
    """A NumPy array with the attributes by which the package reads a CuPy array."""

    device_id = 0

    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data, device_id=self.device_id)

    def get(self):
        return np.asarray(self)


class StandIn(Framework):
    kind = HostArray

    def __init__(self, monkeypatch):
        cuda = SimpleNamespace(
            get_current_stream=lambda device: SimpleNamespace(ptr=0),
            runtime=SimpleNamespace(getDevice=lambda: 0),
        )
        module = SimpleNamespace(
            cuda=cuda,
            empty=lambda shape, dtype: np.empty(shape, dtype).view(HostArray),
        )
        monkeypatch.setitem(_frameworks.FRAMEWORKS, HostArray, _frameworks.CuPy(module))
        monkeypatch.setattr(_library, "is_capturing", lambda device, stream: 0)

    def dense(self, values):
        return values.copy().view(HostArray)

    def get(self, array):
        return array.get()

    def broadcast(self, array, shape):
        return np.broadcast_to(array, shape, subok=True)
