"""One module a command: `configure` adds its options, and `execute` runs it. `cli.entry` lists them.

May import: circuit, sim, designs, api, sweeping.
"""
