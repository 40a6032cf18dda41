"""Users' formulas: one grammar, read into sympy or into coefficients, and an energy's derivatives and bounds.

May import: nothing else.
"""
