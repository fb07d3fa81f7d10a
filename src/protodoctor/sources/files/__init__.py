"""Find, check and read users' files."""
