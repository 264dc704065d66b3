"""Planar rigid bodies with height, written once for CPU threads and CUDA."""
