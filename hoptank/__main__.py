"""`python -m hoptank`."""

from hoptank.cli import main

raise SystemExit(main())
