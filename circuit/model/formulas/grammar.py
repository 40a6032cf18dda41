"""The one grammar of energies, objectives and constraints. It has Python's precedence, but runs no text.

Python's own parser is not used, because it gives up on a sum of a few thousand terms.
"""

import math
import re
import unicodedata
from abc import ABC, abstractmethod
from itertools import islice

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import MAX_MAGNITUDE, alternatives, is_number

CONSTANTS = {"pi": math.pi, "\N{GREEK SMALL LETTER PI}": math.pi, "e": math.e}
UFUNCS = {"sin": np.sin, "cos": np.cos, "tan": np.tan, "atan": np.arctan, "sinh": np.sinh, "cosh": np.cosh}
UFUNCS |= {"tanh": np.tanh, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
NOT_REAL = f"is not a real number within +-{MAX_MAGNITUDE:g}"
_SYNONYMS = {"ln": "log", "arctan": "atan"}
_KINKED = ("abs", "min", "max", "sign", "floor", "ceil", "round")
_SUM, _PRODUCT = ("+", "-"), ("*", "/")
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}", "-**")
# A name, something that starts like a number, any other character, or an empty token at the end.
_TOKEN = re.compile(r"[^\W\d][\w\x80-\U0010ffff]*|0[xob]\w+|[\d.][\d._]*(?:[eE][-+]?\d[\d_]*)?|\S|$")


class Parser[T](ABC):
    """Recursive descent. A back end says what value, of type `T`, each part of a formula has."""

    @abstractmethod
    def leaf(self, token: float | str) -> T:
        """A number or a name."""

    @abstractmethod
    def unary(self, operator: str, operand: T) -> T:
        """A leading + or -, or one of `UFUNCS`."""

    @abstractmethod
    def binary(self, left: T, operator: str, right: T) -> T:
        """One of + - * / ^."""

    def parse(self, line: str) -> T:
        """The value of a formula that has been through `one_line`. A refusal quotes the place."""
        tokens = _TOKEN.findall(line)
        self._unread = tokens[::-1]
        try:
            return self.closed(self.chain(), "")
        except RecursionError:
            fault = "it is nested too deep"
        except ArithmeticError as error:
            fault = "it divides by zero" if isinstance(error, ZeroDivisionError) else f"a part {NOT_REAL}"
        except InputError as error:
            fault = str(error)
        place = next(islice(_TOKEN.finditer(line), len(tokens) - len(self._unread), None)).start()
        raise InputError(f"{fault} (near {line[max(place - 20, 0) : place + 10]!r:.50})")

    def take(self, token: str) -> bool:
        """Step past the next token, if it is this one."""
        return self._unread[-1] == token and bool(self._unread.pop())

    def closed(self, value: T, closer: str) -> T:
        """Pass a value on, if a closing bracket or the end of the text comes next."""
        if (token := self._unread[-1]) != closer:
            raise InputError(
                f"expected + - * or / before {token!r:.40}" if token else "a bracket is not closed"
            )
        self.take(closer)
        return value

    def chain(self, operators: tuple[str, str] = _SUM) -> T:
        """A sum of products, or a product of factors."""
        value = self.chain(_PRODUCT) if operators is _SUM else self._factor()
        while self._unread[-1] in operators:
            operator, right = (
                self._unread.pop(),
                self.chain(_PRODUCT) if operators is _SUM else self._factor(),
            )
            value = self.binary(value, operator, right)
        return value

    def _factor(self) -> T:
        if not self._unread[-1]:
            raise InputError("it ends where a number or a variable should be")
        token = self._unread.pop()
        if token in _SUM:
            return self.unary(token, self._factor())
        if token == "(":
            value = self.closed(self.chain(), ")")
        elif token[0].isidentifier():
            value = self._call(plain(token)) if self.take("(") else self.leaf(token)
        elif not is_number(token):
            kind = "a decimal number" if token[0].isdigit() else "a variable or a number"
            raise InputError(f"{token!r:.40} is not {kind}")
        elif float(token) > MAX_MAGNITUDE:
            raise InputError(f"{token[:40]} {NOT_REAL}")
        else:
            value = self.leaf(float(token))
        return self.binary(value, "^", self._factor()) if self.take("^") else value

    def _call(self, name: str) -> T:
        if name in _KINKED:
            raise InputError(f"{name}() is not smooth; a formula needs two continuous derivatives")
        argument = self.chain()
        if (name := _SYNONYMS.get(name, name)[:40]) not in UFUNCS:
            raise InputError(
                f"{name!r:.40} is not a function, or a * is missing; {alternatives(name, UFUNCS)}"
            )
        self.take(",")
        return self.unary(name, self.closed(argument, ")"))


def one_line(text: object, max_length: float = math.inf) -> str:
    """A formula without its comments and line breaks, and with one spelling for each operator."""
    if not isinstance(text, str):
        raise InputError(f"it is {text!r:.60}; expected a formula in quotes")
    if len(text) > max_length:
        raise InputError(f"it has {len(text):,} characters; the limit is {max_length:,}")
    lines = (line.partition("#")[0] for line in text.splitlines())
    return " ".join(" ".join(lines).translate(_TYPOGRAPHY).replace("**", "^").split())


def plain(name: str) -> str:
    """A name in ordinary lower-case letters. A superscript is left alone, or x1 squared would pass for x12."""
    return unicodedata.normalize("NFKC", name.lower()) if name.isidentifier() else name


def constant_power(base: float, exponent: float) -> float:
    """In floating point, so that 9^9^9 overflows at once."""
    if not base and exponent < 0:
        raise ZeroDivisionError
    with np.errstate(all="raise", under="ignore"):
        return float(np.power(base, exponent))


def constant_call(name: str, argument: float) -> float:
    """A function of a number. Right angles are exact, or 1/sin(pi) would pass for 8e15."""
    quarters = argument / (math.pi / 2)
    right_angle = abs(quarters) < 1e6 and math.isclose(quarters, round(quarters), rel_tol=1e-15)
    if right_angle and name in ("sin", "cos", "tan"):
        sine, cosine = ((0, 1), (1, 0), (0, -1), (-1, 0))[round(quarters) % 4]
        return float(sine / cosine if name == "tan" else sine if name == "sin" else cosine)
    with np.errstate(all="raise", under="ignore"):
        return float(UFUNCS[name](argument))
