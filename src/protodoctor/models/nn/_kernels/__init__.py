"""The private back end of layers.py on a CPU.

The layers are too narrow to fill a vector register, but a few stays fill it exactly. So a kernel
takes a block of stays, copies one small matrix of each into a lane of its scratch memory, works on
all lanes at once, and copies the result back. No lane ever reads another.
"""
