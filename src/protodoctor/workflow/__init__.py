"""What the Snakefile needs: settings, job calls and rerun digests."""
