"""Settings, and the jobs that they call for."""
