"""The paper's measurement: ``tiling`` lays a grid of blocks, and ``five`` has their features."""
