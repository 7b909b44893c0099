"""What kernels are built from. There is no physics here."""
