"""A few extreme eigenpairs of a large matrix, from a block of normal vectors."""
