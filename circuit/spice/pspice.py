"""PSpice's cards, rewritten so that ngspice gives them PSpice's meaning.

ngspice has a mode that does this, but only a command line or a start-up file can switch it on, and a deck
has to run as it stands.
"""

import re
from collections.abc import Iterator

from hoptank.circuit.errors import InputError
from hoptank.circuit.spice.model_file import LONGEST_CARD, Scope

#: PSpice's own parameters, at the 27 degrees Celsius that a deck runs at.
CONSTANTS = {"temp": "27", "vt": "0.025864926", "gmin": "1e-12", "pi": "3.14159265359"}
_FUNCTIONS: dict[tuple[str, int], str] = {
    ("if", 3): "ternary_fcn({0}, {1}, {2})",
    ("limit", 3): "min(max({0}, min({1}, {2})), max({1}, {2}))",
    ("pwr", 2): "pow(abs({0}), {1})",
    ("pwrs", 2): "(sgn({0})*pow(abs({0}), {1}))",
    ("stp", 1): "ternary_fcn(({0}) > 0, 1, 0)",
    ("arctan", 1): "atan({0})",
}
_OPERATORS = {"&": "&&", "|": "||", "~": "!", "{": "(", "}": ")"}
# A node's voltage or a source's current, a number, the start of a call, a name, or an operator.
_TOKEN = re.compile(r"(?i)[vi] ?\([^()]*\)|[\d.]+(?:e[-+]?\d+)?\w*|\w+ ?\(|\w+|&&|\|\||.")
_VALUE = r"\{[^{}]*\}|[^\s,(){}=]+"
_TABLE = re.compile(r"(?i)([eg]\S* \S+ \S+) table ?=? ?\{([^{}]*)\} ?=?(.*)")
_FORMULA = re.compile(r"(?i)([eg]\S* \S+ \S+) value(?: ?= ?| ?(?=\{))(.*)")
_BEHAVIOURAL = re.compile(r"(?i)(b\S* \S+ \S+ [vi]) ?= ?(.*)")
_SWITCHES = {
    "vswitch": {"ron": "1", "roff": "1e6", "von": "1", "voff": "0"},
    "iswitch": {"ron": "1", "roff": "1e6", "ion": "1e-3", "ioff": "0"},
}
_PASSIVE = {"res": "r", "cap": "c", "ind": "l"}
_KINDS = ("d", "npn", "pnp", "njf", "pjf", "nmf", "pmf", "nmos", "pmos", "vdmos", "sw", "csw", "r", "c", "l")
# Tolerances for Monte Carlo runs, a part's own temperature, and notes on who makes it.
_UNUSED = re.compile(r"(?i)\b(dev|lot)\b(/\w+)*[ =]*[\d.]+\w*%?|\b(t_\w+|mfg|type) ?= ?[^\s)]+")
# The word at which the name of each kind of device's model may first stand.
_MODEL_PLACE = {"d": 3, "j": 4, "z": 4, "q": 4, "m": 5, "s": 5, "w": 4, "r": 3, "c": 3, "l": 3}


class Translator:
    """Rewrites the cards of one scope. `constants` are those of `CONSTANTS` that its file leaves undefined."""

    def __init__(self, scope: Scope, constants: dict[str, str]) -> None:
        self.scope, self.constants = scope, constants
        self.own_functions = {
            name.lower()
            for outer in scope.outwards()
            for card in outer.cards
            for name in re.findall(r"(?i)^\.func (\w+)", card)
        }
        #: The `.model` cards that the rewritten cards use, by name.
        self.models: dict[str, str] = {}

    def cards(self, card: str) -> list[str]:
        """What takes one card's place."""
        if formula := _FORMULA.fullmatch(card):
            return [f"{formula[1]} VALUE={{{self._formula(formula[2])}}}"]
        if source := _BEHAVIOURAL.fullmatch(card):
            # This card is ngspice's own, and there pwr keeps the sign.
            return [f"{source[1]}={self._formula(source[2], kept='pwr')}"]
        if table := _TABLE.fullmatch(card):
            # PSpice pays no heed to the brackets around the points.
            numbers = re.findall(_VALUE, table[3])
            points = " ".join(f"({x}, {y})" for x, y in zip(numbers[::2], numbers[1::2], strict=False))
            card = f"{table[1]} TABLE {{{table[2]}}} = {points}"
        return list(map(self.assignments, self._device(card) if card[0].lower() in _MODEL_PLACE else [card]))

    def assignments(self, text: str) -> str:
        """Text with formulas in braces, and perhaps commas between its `name=value` pairs."""
        text = re.sub(r", ?(?=\w+ ?=(?!=))", " ", text)
        return "".join(
            f"{{{self._formula(piece[1:-1])}}}" if piece.startswith("{") else piece for piece in _pieces(text)
        )

    def _formula(self, text: str, kept: str = "") -> str:
        # For each bracket that is open, the function that it calls and its arguments so far.
        calls: list[tuple[str, list[str]]] = [("", [""])]
        for token in _TOKEN.findall(text):
            token = _OPERATORS.get(token) or self.constants.get(token.lower(), token)
            if token.endswith("("):
                calls.append((token[:-1].strip(), [""]))
            elif token == "," and len(calls) > 1:
                calls[-1][1].append("")
            else:
                done = self._call(*calls.pop(), kept) if token == ")" and len(calls) > 1 else token
                calls[-1][1][-1] += done
        if len(calls) > 1:
            raise InputError(f"a bracket is never closed in `{text:.60}`; close it")
        return calls[0][1][0]

    def _call(self, name: str, arguments: list[str], kept: str) -> str:
        arguments = [argument.strip() for argument in arguments]
        key = "" if name.lower() in (kept, *self.own_functions) else name.lower()
        if key == "table" and len(arguments) >= 5 and len(arguments) % 2:
            # PSpice's table holds level past its ends, and ngspice's pwl runs on.
            x, *points = arguments
            text = f"pwl(min(max({x}, {points[0]}), {points[-2]}), {', '.join(points)})"
        elif template := _FUNCTIONS.get((key, len(arguments))):
            text = template.format(*arguments)
        else:
            text = f"{name}({', '.join(arguments)})"
        if len(text) > LONGEST_CARD:
            raise InputError(
                f"a formula is longer than the limit of {LONGEST_CARD:,} characters; split it up"
            )
        return text

    def _device(self, card: str) -> list[str]:
        """A device that may name a model."""
        letter = card[0].lower()
        card = re.sub(r"(?i)\btc ?= ?([^\s,]+)(?: ?, ?(\S+))?", _temperature_coefficients, card)
        # The operating point sets where it starts.
        card = re.sub(rf"(?i) ic ?= ?({_VALUE})", "", card)
        words = re.findall(r"[^\s,()]+" if letter == "s" else r"(?:\{[^{}]*\}|\S)+", card)
        first = _MODEL_PLACE[letter]
        # A transistor may have a node for its substrate, and ngspice puts a resistor's value before its model.
        place = next((k for k in (first, first + 1) if k < len(words) and self.scope.model(words[k])), None)
        if place is None:
            return [card]
        head, name, rest = [word.strip("[]") for word in words[:place]], words[place], words[place + 1 :]
        kind, given = self._model(name)
        if letter in "sw" and kind in _SWITCHES and not {"vt", "it"} & set(given):
            return [_switch(head, _SWITCHES[kind] | given)]
        value = rest.pop(0) if rest and re.match(r"[-+\d.{]", rest[0]) else ""
        if kind in _PASSIVE and value:
            scale = given.get(_PASSIVE[kind])
            return [" ".join([*head, f"{{({scale})*({value})}}" if scale else value, *rest])]
        kind = {"vswitch": "sw", "iswitch": "csw", "lpnp": "pnp", **_PASSIVE}.get(kind, kind)
        if kind not in _KINDS:
            raise InputError(f".model {name:.40} is of type {kind:.40}; expected a plain device's")
        series = []
        if kind == "d" and not re.fullmatch(r"[0.]*", ohms := given.pop("rs", "")):
            # `.ic` can't reach the node inside a diode, so the junction would start with the resistor's voltage too.
            inner = f"{head[0]}_junction"
            series, head[1] = [f"R{inner} {head[1]} {inner} {{({ohms})/({value or 1})}}"], inner
        # ngspice loses a model whose name starts with a digit, or is also a node's.
        model = "model_" + re.sub(r"\W", "_", name.lower())
        parameters = " ".join(f"{key}={text}" if text else key for key, text in given.items())
        self.models[model] = self.assignments(f".model {model} {kind}({parameters})")
        size = [f"area={value}" if letter in "djq" else value] if value else []
        return [*series, " ".join([*head, model, *size, *rest])]

    def _model(self, name: str, within: tuple[str, ...] = ()) -> tuple[str, dict[str, str]]:
        """A model's type, and its parameters, with those of any that it is "a kind of"."""
        text = self.scope.model(name)
        parts = text and re.fullmatch(r"(?i)(?:ako: ?(\S+) )?([a-z]\w*) ?\(?(.*?)\)?", text)
        if not parts or name in within:
            raise InputError(f"there is no .model {name:.40} for another to be a kind of; add it")
        inherited = self._model(parts[1], (*within, name))[1] if parts[1] else {}
        own = re.findall(
            rf"(?i)\b([a-z]\w*)(?:(?: ?= ?| (?=[-+\d.{{]))({_VALUE}))?", _UNUSED.sub("", parts[3])
        )
        return parts[2].lower(), inherited | {key.lower(): value for key, value in own}


def _pieces(text: str) -> Iterator[str]:
    """The text, cut before and after each outermost pair of braces."""
    depth = start = 0
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if (brace[0], depth) in (("{", 1), ("}", 0)):
            end = brace.start() if depth else brace.end()
            yield text[start:end]
            start = end
        if depth < 0:
            break
    if depth:
        raise InputError(f"the braces don't pair up in `{text:.60}`; match each {{ with a }}")
    yield text[start:]


def _temperature_coefficients(given: re.Match[str]) -> str:
    return f"tc1={given[1]} tc2={given[2] or 0}"


def _switch(words: list[str], model: dict[str, str]) -> str:
    """PSpice's switch is a resistor whose logarithm follows a cubic between off and on. ngspice's own snaps."""
    name, a, b, *control = words
    by_volts = len(control) > 1
    sensed = f"v({','.join(control)})" if by_volts else f"i({control[0]})"
    on, off, r_on, r_off = (
        f"({model.get(key, '0')})"
        for key in (*(("von", "voff") if by_volts else ("ion", "ioff")), "ron", "roff")
    )
    share = f"min(max(({sensed} - {off})/({on} - {off}), 0), 1)"
    return f"B{name} {a} {b} I={{v({a},{b})/{r_off}*exp(ln({r_off}/{r_on})*{share}*{share}*(3 - 2*{share}))}}"
