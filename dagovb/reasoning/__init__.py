"""What the arrows alone imply: roles, valid controls, instruments, independencies."""
