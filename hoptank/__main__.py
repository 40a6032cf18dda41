"""`python -m hoptank`."""

from hoptank.cli.entry import main

raise SystemExit(main())
