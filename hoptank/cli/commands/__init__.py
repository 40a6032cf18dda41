"""One module a command. Its docstring is its help, `configure` adds its options, and `execute` runs it.

May import: circuit, sim, designs, api, sweeping.
"""
