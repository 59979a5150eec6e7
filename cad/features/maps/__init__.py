"""The convolutional network's view of a breast: its input, its maps, and the blocks on them."""
