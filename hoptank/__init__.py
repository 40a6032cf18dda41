"""Hopfield-Tank energies as ngspice circuits, cross-checked against a reference integrator.

May import: circuit, sim, designs, api, sweeping, reporting, cli.
"""

from importlib.util import find_spec

import lazy_loader

# `__init__.pyi` lists the public names, and each is imported when it is first used.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# dimod is optional, so `import *` never asks for the sampler, and `dir` lists it only if it can be imported.
__all__ = [name for name in _names if name != "Sampler"]


def __dir__() -> list[str]:
    return _names if find_spec("dimod") else __all__
