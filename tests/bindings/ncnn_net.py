"""ncnn_net.py OUTPUT: runs a small net with seeded weights on ncnn's Vulkan back end, and saves its results."""

import sys
from pathlib import Path

import ncnn
import numpy

# A layer's kind, its parameters, and the number of its weights and biases.
LAYERS = [
    ("Convolution", "0=16 1=3 4=1 5=1 6=1152", 1152 + 16),
    ("ReLU", "", 0),
    ("ConvolutionDepthWise", "0=16 1=3 4=1 5=1 6=144 7=16", 144 + 16),
    ("Pooling", "0=0 1=2 2=2", 0),
    ("Convolution", "0=16 1=1 5=1 6=256", 256 + 16),
    ("Sigmoid", "", 0),
    ("Interp", "0=2 1=2.0 2=2.0", 0),
    ("BinaryOp", "0=2 1=1 2=0.5", 0),
    ("Permute", "0=1", 0),
    ("Softmax", "0=0 1=1", 0),
    ("InnerProduct", "0=8 1=1 2=18432", 18432 + 8),
]

random = numpy.random.default_rng(1)
lines = ["7767517", f"{len(LAYERS) + 1} {len(LAYERS) + 1}", "Input input 0 1 blob0"]
lines += [f"{kind} layer{n} 1 1 blob{n} blob{n + 1} {given}" for n, (kind, given, _) in enumerate(LAYERS)]
# A tag of zero before a layer's weights says that they are plain floats.
weights = [bytes(4) + random.uniform(-0.3, 0.3, count).astype("<f4").tobytes() for _, _, count in LAYERS if count]
Path(sys.argv[1] + ".bin").write_bytes(b"".join(weights))
image = random.uniform(-1, 1, (8, 12, 12)).astype("<f4")

with ncnn.Net() as net:
    net.opt.use_vulkan_compute = True
    assert ncnn.get_gpu_count() > 0
    assert net.load_param_mem("\n".join(lines) + "\n") == 0 and net.load_model(sys.argv[1] + ".bin") == 0
    results = []
    for blob in ["blob3", "blob9", f"blob{len(LAYERS)}"]:
        with net.create_extractor() as extractor:
            extractor.input("blob0", ncnn.Mat(image).clone())
            status, result = extractor.extract(blob)
            assert status == 0
            results.append(numpy.array(result).ravel())
numpy.save(sys.argv[1], numpy.concatenate(results))
