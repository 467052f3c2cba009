"""Expressions and their draws, from docs/sweeps.md, on Python's own parser."""

import ast
import functools
import hashlib
import itertools
import json
import math
import operator
from fractions import Fraction

from .philox import philox

WORD = 2**32 - 1
LONG = 2**64 - 1
DRAWS = ("uniform", "randrange", "normal", "choice")


class NoValueError(Exception):
    """The expression has no value."""


def first_bytes(*texts):
    return int.from_bytes(hashlib.sha256("".join(f"{text}\0" for text in texts).encode()).digest()[:8], "big")


def key_of(seed, values):
    """The key of the draws that these matrix values key."""
    texts = [text for name in sorted(values) for text in (name, json.dumps(values[name], sort_keys=True))]
    return seed ^ first_bytes(*texts) if values else seed


def enter(nesting, step):
    z = (nesting + (step + 1) * 0x9E3779B97F4A7C15) & LONG
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & LONG
    z = (z ^ z >> 27) * 0x94D049BB133111EB & LONG
    return z ^ z >> 31


def by_element(function):
    def apply(*operands):
        lengths = {len(operand) for operand in operands if isinstance(operand, list)}
        if len(lengths) > 1:
            raise NoValueError
        if lengths:
            return [apply(*(x[k] if isinstance(x, list) else x for x in operands)) for k in range(lengths.pop())]
        result = float(function(*operands))
        if not math.isfinite(result):
            raise NoValueError
        return result

    return apply


def on_whole(function):
    def apply(a, b):
        if a != int(a) or b != int(b) or max(abs(a), abs(b)) > 2**53:
            raise NoValueError
        return function(int(a), int(b))

    return apply


def folding(function, start=()):
    def apply(*operands):
        items = [*start, *operands[0]] if len(operands) == 1 else operands
        return functools.reduce(by_element(function), items)

    return apply


OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.BitAnd: on_whole(operator.and_),
    ast.BitOr: on_whole(operator.or_),
    ast.LShift: on_whole(lambda a, b: a << min(b, 2000)),
    ast.RShift: on_whole(operator.rshift),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
ON_NUMBERS = {
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda x: math.floor(Fraction(x) + Fraction(1, 2)),
    "sqrt": math.sqrt,
    "sin": lambda x: math.sin(math.radians(math.fmod(x, 360))),
    "cos": lambda x: math.cos(math.radians(math.fmod(x, 360))),
    "tan": lambda x: math.tan(math.radians(math.fmod(x, 180))),
    "atan2": lambda y, x: math.degrees(math.atan2(y + 0.0, x + 0.0)),
    "exp": math.exp,
    "log": math.log,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "mix": lambda a, b, t: a + (b - a) * t,
    "xor": on_whole(operator.xor),
}
FUNCTIONS = {name: by_element(function) for name, function in ON_NUMBERS.items()} | {
    "min": folding(min),
    "max": folding(max),
    "hypot": folding(lambda a, b: math.sqrt(a * a + b * b), [0.0]),
    "sum": folding(operator.add, [0.0]),
    "len": lambda items: float(len(items)),
    "range": lambda *bounds: [float(k) for k in range(*map(int, bounds))],
}


class Expression:
    """Text compiled as the field `field` of `owner`."""

    def __init__(self, text, owner, field):
        self.tree = ast.parse(text, mode="eval").body
        calls = [node for node in ast.walk(self.tree) if isinstance(node, ast.Call) and node.func.id in DRAWS]
        calls.sort(key=lambda call: call.col_offset)
        self.sites = {call: first_bytes(owner, field, ordinal) for ordinal, call in enumerate(calls)}

    def __call__(self, names, key=0, item=0, repetition=0):
        self.draw_key, self.counter = (key & WORD, key >> 32), (item, repetition)
        try:
            return self.value(self.tree, names, 0)
        except (ArithmeticError, ValueError, IndexError, TypeError) as error:
            raise NoValueError from error

    def value(self, node, names, nesting):
        def of(child):
            return self.value(child, names, nesting)

        if isinstance(node, ast.Call):
            arguments = [of(child) for child in node.args]
            if node in self.sites:
                weights = [of(keyword.value) for keyword in node.keywords]
                return self.draw(node.func.id, self.sites[node] ^ nesting, arguments, *weights)
            return FUNCTIONS[node.func.id](*arguments)
        if isinstance(node, ast.ListComp):
            return list(self.comprehend(node.elt, node.generators, names, nesting))
        if isinstance(node, ast.Name):
            return names.get(node.id, node.id)
        return getattr(self, f"of_{type(node).__name__.lower()}")(node, of)

    def comprehend(self, body, clauses, names, nesting):
        if not clauses:
            yield self.value(body, names, nesting)
            return
        for place, item in enumerate(self.value(clauses[0].iter, names, nesting)):
            inner = names | {clauses[0].target.id: item}, enter(nesting, place)
            if all(self.value(test, *inner) for test in clauses[0].ifs):
                yield from self.comprehend(body, clauses[1:], *inner)

    def draw(self, kind, site, arguments, weights=None):
        words = philox((*self.counter, site & WORD, site >> 32), self.draw_key)
        bits = words[1] << 32 | words[0]
        fraction = (bits >> 11) / 2**53
        if kind == "uniform":
            return arguments[0] + (arguments[1] - arguments[0]) * fraction
        if kind == "randrange":
            start, stop = map(int, [0, *arguments][-2:])
            return float(start + (bits * (stop - start) >> 64))
        options = arguments[0] if len(arguments) == 1 else arguments
        if weights is None:
            return options[bits * len(options) >> 64]
        sums = list(itertools.accumulate(weights))
        return next(option for option, total in zip(options, sums, strict=True) if total > fraction * sums[-1])

    @staticmethod
    def of_constant(node, _):
        return node.value if isinstance(node.value, str) else float(node.value)

    @staticmethod
    def of_list(node, of):
        return [of(child) for child in node.elts]

    @staticmethod
    def of_subscript(node, of):
        return of(node.value)[int(of(node.slice))]

    @staticmethod
    def of_binop(node, of):
        return by_element(OPERATORS[type(node.op)])(of(node.left), of(node.right))

    @staticmethod
    def of_unaryop(node, of):
        value = of(node.operand)
        return float(not value) if isinstance(node.op, ast.Not) else by_element(lambda x: 0 - x)(value)

    @staticmethod
    def of_ifexp(node, of):
        return of(node.body if of(node.test) else node.orelse)

    @staticmethod
    def of_boolop(node, of):
        for child in node.values:
            value = of(child)
            if bool(value) == isinstance(node.op, ast.Or):
                break
        return value

    @staticmethod
    def of_compare(node, of):
        sides = itertools.pairwise([node.left, *node.comparators])
        return float(all(OPERATORS[type(op)](of(a), of(b)) for op, (a, b) in zip(node.ops, sides, strict=True)))
