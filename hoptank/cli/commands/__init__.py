"""One module a command: `configure` adds its options, and `execute` runs it. `cli.arguments` lists them.

May import: circuit, sim, designs, api, sweeping.
"""
