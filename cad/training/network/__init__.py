"""Fitting the convolutional network. Nothing else in the package imports PyTorch."""
