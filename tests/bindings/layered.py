"""Running a program under the layer."""

import os

from support import DIST

NAME = "VK_LAYER_SPIRV_rewrite"


def layer(rules="", below=(), **settings):
    """The variables that turn it on. `settings` are the rest of those that start with REWRITE_LAYER_."""
    return {
        "VK_ADD_LAYER_PATH": f"{DIST}/share/vulkan/explicit_layer.d:{os.environ.get('VK_ADD_LAYER_PATH', '')}",
        "VK_INSTANCE_LAYERS": ":".join([NAME, *below]),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "REWRITE_LAYER_RULES": rules,
    } | {f"REWRITE_LAYER_{name.upper()}": value for name, value in settings.items()}


def complaints(said):
    return said.split(f"{NAME}: ")[1:]
