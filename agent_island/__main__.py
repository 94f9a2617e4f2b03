"""`python -m agent_island`."""

import sys

from agent_island.cli.main import main

sys.exit(main())
