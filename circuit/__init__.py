"""What is built: from a problem to a model, a circuit, a deck and a board. The loose files serve every package.

May import: nothing else.
"""
