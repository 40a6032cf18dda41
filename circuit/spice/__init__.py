"""The SPICE language: numbers, elements, decks and model files. Nothing here knows of a network.

May import: nothing else.
"""
