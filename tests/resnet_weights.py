"""Files of weights with the names and shapes of torchvision's ResNet-50."""

import json
import math
import struct


def shapes():
    found = {"fc.weight": [1000, 2048], "fc.bias": [1000]}

    def add(conv, norm, filters, channels, side):
        found[f"{conv}.weight"] = [filters, channels, side, side]
        found.update(
            {f"{norm}.{part}": [filters] for part in ("weight", "bias", "running_mean", "running_var")}
        )

    add("conv1", "bn1", 64, 3, 7)
    channels = 64
    for stage, (blocks, width) in enumerate(((3, 64), (4, 128), (6, 256), (3, 512)), 1):
        add(f"layer{stage}.0.downsample.0", f"layer{stage}.0.downsample.1", 4 * width, channels, 1)
        for block in (f"layer{stage}.{index}" for index in range(blocks)):
            add(f"{block}.conv1", f"{block}.bn1", width, channels, 1)
            add(f"{block}.conv2", f"{block}.bn2", width, width, 3)
            add(f"{block}.conv3", f"{block}.bn3", 4 * width, width, 1)
            channels = 4 * width
    return found


def write(path, tensors, values):
    """A sparse file of fp32. `values` has the first few of some tensors, and the rest is next to zero."""
    values = {**{name: [1e-30] for name, shape in tensors.items() if len(shape) > 1}, **values}
    header, end = {}, 0
    for name, shape in tensors.items():
        header[name] = {
            "dtype": "F32",
            "shape": shape,
            "data_offsets": [end, end := end + 4 * math.prod(shape)],
        }
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        start = file.write(struct.pack("<Q", len(text)) + text)
        file.truncate(start + end)
        for name, first in values.items():
            file.seek(start + header[name]["data_offsets"][0])
            file.write(struct.pack(f"<{len(first)}f", *first))
    return path
