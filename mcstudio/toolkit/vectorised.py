"""Two ways to compile kernels whose loops should vectorise."""

from mcstudio.api import kernel

#: For a kernel that allocates nothing. Without reference counts, a slice costs no atomic operation.
allocation_free = kernel(_nrt=False, fastmath=False)
#: For a part of a loop: inlined, with fused multiply-adds but no reordering of arithmetic.
inlined = kernel(_nrt=False, forceinline=True, fastmath={"contract"})
