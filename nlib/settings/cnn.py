"""`nlib.create_cnn`."""

from torch import nn

from nlib.exceptions import InvalidDataError


def create_cnn(input_shape: tuple[int, ...], class_count: int, *, batch_norm: bool = True) -> nn.Sequential:
    """Return a small CNN for images of `input_shape` (channels, height, width), with `class_count` logits.

    It has two 3 x 3 convolutions of 16 and 32 channels, each with `batch_norm`, ReLU and 2 x 2 pooling, then 128 units.

    >>> sum(param.numel() for param in create_cnn((1, 28, 28), 10).parameters())
    206970
    """
    if len(input_shape) != 3:
        raise InvalidDataError(f"the CNN needs images of (channels, height, width); got input_shape={input_shape}")
    (channel_count, height, width), layers = input_shape, list[nn.Module]()
    for fan_in, fan_out in ((channel_count, 16), (16, 32)):
        layers.append(nn.Conv2d(fan_in, fan_out, 3, padding=1, bias=not batch_norm))
        layers += [nn.BatchNorm2d(fan_out)] if batch_norm else []
        layers += [nn.ReLU(inplace=True), nn.MaxPool2d(2, ceil_mode=True)]
    hidden_layer = nn.Linear(32 * -(-height // 4) * -(-width // 4), 128)
    # The setting `dropout` fills in the fraction.
    return nn.Sequential(*layers, nn.Flatten(), hidden_layer, nn.ReLU(), nn.Dropout(0), nn.Linear(128, class_count))
