"""Runs a small net on ncnn's Vulkan back end. With MESA_SPIRV_DUMP_PATH set, lavapipe writes out its shaders."""

import ncnn

# A layer's kind, how many inputs it takes, and its parameters. None of these layers needs a file of weights to load.
LAYERS: list[tuple[str, int, str]] = [
    ("Convolution", 1, "0=16 1=3 4=1 5=1 6=2304"),
    ("ReLU", 1, ""),
    ("ConvolutionDepthWise", 1, "0=16 1=3 4=1 5=1 6=144 7=16"),
    ("BatchNorm", 1, "0=16"),
    ("Pooling", 1, "0=0 1=2 2=2"),
    ("Convolution", 1, "0=16 1=1 5=1 6=256"),
    ("Sigmoid", 1, ""),
    ("Interp", 1, "0=2 1=2.0 2=2.0"),
    ("Deconvolution", 1, "0=16 1=2 3=2 5=1 6=1024"),
    ("HardSwish", 1, ""),
    ("BinaryOp", 1, "0=2 1=1 2=0.5"),
    ("UnaryOp", 1, "0=4"),
    ("Permute", 1, "0=1"),
    ("Softmax", 1, "0=0 1=1"),
    ("Pooling", 1, "0=1 4=1"),
    ("Reshape", 1, "0=16"),
    ("InnerProduct", 1, "0=8 1=1 2=128"),
]


def main() -> None:
    lines = ["7767517", f"{len(LAYERS) + 1} {len(LAYERS) + 1}", "Input input 0 1 blob0"]
    lines += [f"{kind} layer{n} {inputs} 1 blob{n} blob{n + 1} {given}" for n, (kind, inputs, given) in enumerate(LAYERS)]
    with ncnn.Net() as net:
        net.opt.use_vulkan_compute = True
        net.load_param_mem("\n".join(lines) + "\n")
        net.load_model(ncnn.DataReaderFromEmpty())


if __name__ == "__main__":
    main()
