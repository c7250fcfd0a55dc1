"""How the sampler is compiled, and the few machine operations that numba does not name."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# Without numba's runtime nothing is allocated or reference-counted inside the loop.
_OPTIONS: dict[str, Any] = {"_nrt": False, "nogil": True, "error_model": "numpy"}
_OPTIONS["no_cfunc_wrapper"] = True
_INNER = {**_OPTIONS, "no_cpython_wrapper": True}
_JITTED = ["jit", "adjacency", "changes", "moves", "lookahead", "metropolis"]
_VERSION = hashlib.sha256(
    b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _JITTED)
).hexdigest()[:8]

BLOCK = 8  # words of 64 bits, which make one line of the processor's cache
LOG_ERROR = 0.031  # log(1 + x) lies from 0 to 0.06 above x log 2, for x from 0 to 1

# numba compiles a function again for each integer literal that it is given, unless that is cast.
# It tests a signed index for a negative value, and keeps differences of unsigned numbers
# unsigned. So the loops cast what they subtract to `signed`, and what they look up to `index`.
signed: Any = np.int64
index: Any = np.uint32
intrinsic: Any = extending.intrinsic
inlined: Callable[[Callable], Any] = numba.njit(forceinline=True, **_INNER)
called: Callable[[Callable], Any] = numba.njit(**_INNER)


def cached(function: Callable, **options: Any) -> Any:
    """Compile a function, and keep the result on disk if there is anywhere to write it."""
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:
        return numba.njit(function, **options)


def compiled(function: Callable) -> Any:
    """Compile a part of the kernel that Python calls."""
    # numba notices edits to a function's own file only. Its cache is filed by name, so a
    # name that holds a hash of every jitted file keeps it from running stale code.
    function.__qualname__ += f"_{_VERSION}"
    return cached(function, **_OPTIONS)


@inlined
def random_bits(rng: np.ndarray, count: int) -> Any:
    """Draw some bits from the SplitMix64 generator, whose state is ``rng[0]``."""
    z = rng[0] = rng[0] + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z >> np.uint64(64 - count)


@inlined
def uniform(rng: np.ndarray) -> float:
    """Draw from [0, 1)."""
    return np.int64(random_bits(rng, 53)) * 2.0**-53


@inlined
def below(rng: np.ndarray, n: int) -> Any:
    """Draw one of 0, ..., n - 1, for n below 2^26."""
    return index(random_bits(rng, 38) * np.uint64(n) >> np.uint64(38))


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call one of LLVM's operations, which it translates for whichever processor this is."""
    kind = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Count the ones in a 64-bit word."""
    return types.int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def bit_length(_: Any, word: Any) -> Any:
    """Return the number of binary digits in a word."""
    return types.int64(word), lambda context, builder, _, args: builder.sub(
        args[0].type(64), builder.ctlz(args[0], cgutils.false_bit)
    )


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the place of the lowest one in a word that is not 0."""
    never_zero = cgutils.true_bit
    return types.int64(word), lambda context, builder, _, args: builder.cttz(args[0], never_zero)


@intrinsic
def compare_blocks(_: Any, words: Any, a: Any, b: Any) -> Any:
    """AND the eight words from ``a`` on with those from ``b`` on, in one vector operation.

    Returns the number of ones, and a byte that marks the words which have any.
    """
    word, block = ir.IntType(64), ir.VectorType(ir.IntType(64), BLOCK)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(words)(context, builder, args[0]).data
        places = (builder.bitcast(builder.gep(data, [k]), block.as_pointer()) for k in args[1:])
        both = builder.and_(*(builder.load(place, align=8) for place in places))
        marks = builder.bitcast(builder.icmp_unsigned("!=", both, block(None)), ir.IntType(BLOCK))
        ones = _llvm(builder, f"ctpop.v{BLOCK}i64", block, both)
        ones = _llvm(builder, f"vector.reduce.add.v{BLOCK}i64", word, ones)
        return context.make_tuple(builder, signature.return_type, [ones, builder.zext(marks, word)])

    return types.UniTuple(types.int64, 2)(words, types.int64, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, k: Any) -> Any:
    """Start to bring ``array[k]`` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        place = builder.bitcast(place, cgutils.voidptr_t)
        hints = [cgutils.int32_t(x) for x in (0, 3, 1)]  # to read, to keep, and as data
        _llvm(builder, "prefetch.p0", ir.VoidType(), place, *hints)

    return types.none(array, types.int64), generate


@inlined
def rough_log(x: float) -> float:
    """Return log(x) to within LOG_ERROR, since a float's bits are nearly its logarithm."""
    return np.float64(x).view(np.int64) * (np.log(2) / 2**52) - (1023 * np.log(2) - 0.03)


@intrinsic
def call_address(_: Any, address: Any, graph: Any, i: Any, j: Any, x: Any) -> Any:
    """Call a user's compiled change statistic, so that a new one needs no new sampler."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [argument.type for argument in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.float64(types.int64, graph, types.int64, types.int64, x), generate
