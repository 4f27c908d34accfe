"""Scaling to many cores, on a simulated machine and on the real one."""
