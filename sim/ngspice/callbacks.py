"""The one call from ngspice's shared library that is too frequent for Python: the value of an external source.

It is compiled with llvmlite alone, because numba takes longer to load than a small network takes to run.
"""

from functools import cache
from typing import Any

from llvmlite import ir
lazy from llvmlite import binding

_STEM, _DIGITS = "fed", 7
_BYTE, _WORD, _INDEX, _REAL = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.DoubleType()


def source_name(kind: str, number: int) -> str:
    """The name of the external source, of kind "i" or "v", that reads that parabola of the forecast."""
    return f"{kind}{_STEM}{number:0{_DIGITS}}"


def source_callback() -> int:
    """The address of a function that ngspice can call for the value of such a source at a time.

    Its last argument is the forecast: a time, and then each source's value, slope and bend about that time.
    """
    return int(_engine().get_function_address("source"))


@cache
def _engine() -> Any:
    """It owns the machine code, so it is kept."""
    module, reals = ir.Module(), _REAL.as_pointer()
    signature = ir.FunctionType(_WORD, [reals, _REAL, _BYTE.as_pointer(), _WORD, reals])
    function = ir.Function(module, signature, "source")
    result, time, name, _, forecast = function.args
    code = ir.IRBuilder(function.append_basic_block())

    def item(array: Any, index: Any) -> Any:
        return code.load(code.gep(array, [index]))

    number = _INDEX(0)
    for place in range(1 + len(_STEM), 1 + len(_STEM) + _DIGITS):
        digit = code.sub(code.zext(item(name, _INDEX(place)), _INDEX), _INDEX(ord("0")))
        number = code.add(code.mul(number, _INDEX(10)), digit)
    value, slope, bend = (item(forecast, code.add(code.mul(number, _INDEX(3)), _INDEX(k))) for k in (1, 2, 3))
    ahead = code.fsub(time, code.load(forecast))
    code.store(code.fadd(value, code.fmul(ahead, code.fadd(slope, code.fmul(ahead, bend)))), result)
    code.ret(_WORD(0))

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    return engine
