"""Why a prototype network gave a risk."""
