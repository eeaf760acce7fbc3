"""`python -m mosaic`."""

from mosaic.cli import main

main()
