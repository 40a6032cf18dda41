"""Users' formulas: the parser, their derivatives and their bounds.

May import: nothing else.
"""
