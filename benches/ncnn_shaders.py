"""Loads a small net on ncnn's Vulkan back end. With MESA_SPIRV_DUMP_PATH set, lavapipe writes out its shaders."""

import ncnn  # type: ignore[import-not-found]

# A layer's kind and its parameters. Each takes the output of the one before, and all weights are zero.
LAYERS: list[tuple[str, str]] = [
    ("Convolution", "0=16 1=3 4=1 5=1 6=2304"),
    ("ReLU", ""),
    ("ConvolutionDepthWise", "0=16 1=3 4=1 5=1 6=144 7=16"),
    ("BatchNorm", "0=16"),
    ("Pooling", "0=0 1=2 2=2"),
    ("Convolution", "0=16 1=1 5=1 6=256"),
    ("Sigmoid", ""),
    ("Interp", "0=2 1=2.0 2=2.0"),
    ("Deconvolution", "0=16 1=2 3=2 5=1 6=1024"),
    ("HardSwish", ""),
    ("BinaryOp", "0=2 1=1 2=0.5"),
    ("UnaryOp", "0=4"),
    ("Permute", "0=1"),
    ("Softmax", "0=0 1=1"),
    ("Pooling", "0=1 4=1"),
    ("Reshape", "0=16"),
    ("InnerProduct", "0=8 1=1 2=128"),
]


def main() -> None:
    lines = ["7767517", f"{len(LAYERS) + 1} {len(LAYERS) + 1}", "Input input 0 1 blob0"]
    lines += [f"{kind} layer{n} 1 1 blob{n} blob{n + 1} {given}" for n, (kind, given) in enumerate(LAYERS)]
    with ncnn.Net() as net:
        net.opt.use_vulkan_compute = True
        net.load_param_mem("\n".join(lines) + "\n")
        net.load_model(ncnn.DataReaderFromEmpty())


if __name__ == "__main__":
    main()
