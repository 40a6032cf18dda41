"""What is run: the engines, the theory and the check. The loose files are what they share.

May import: circuit.model, circuit.network.
"""
