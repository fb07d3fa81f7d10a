"""What every layer uses: errors, files, concepts and provenance."""
