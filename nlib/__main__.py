"""The entry point of `python -m nlib`."""

import sys

from nlib.cli import main

sys.exit(main())
