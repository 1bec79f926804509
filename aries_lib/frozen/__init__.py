"""Pretrained models that are read once and never trained, and the light heads over them."""
