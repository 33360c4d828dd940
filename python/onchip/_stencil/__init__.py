"""`Stencil`. It runs on the C++ class's engine, with kernels that NVRTC compiles.

description.py  what the user's text reads and writes; repeats.py lists its phases
source.py       the CUDA C++ that NVRTC compiles for one form of run
boundaries.py   the boundary conditions, and parameters.py the scalar parameters
arrays.py       checks and packs the arrays, with planes.py; monitors.py has sources and receivers
run.py          one run, in parts if it is long
stencil.py      the class
"""
