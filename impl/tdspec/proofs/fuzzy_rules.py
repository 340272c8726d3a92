from typing import Any

from sympy import Rational, Symbol

from tdspec.proofs.fuzzy_cases import NOTATION, firing, placements, summing_to_one, unrounded
from tdspec.proofs.kit import Case, Proof, Twin, number, orderings, product, proves, reals
from tdspec.proofs.kit.formulas import exact
from tdspec.reference.fuzzy import (
    fired_rule,
    gaussian_activations,
    grid_activations,
    normalised,
    normalised_from_logs,
    polynomial_consequent,
    product_activation,
    tsk_output,
)
from tdspec.reference.memberships import (
    clamp,
    firing_pair,
    gaussian,
    log_gaussian,
    pair_membership,
    partition_memberships,
    ramp,
    trapezoidal,
    triangular,
)

SHARE = "phi[r] / sum(phi[k] for k in R)"
RAW_ACTIVATIONS = [{"phi": row, "R": range(size)} for size in range(1, 5) for row in firing("phi", size)]


@proves(
    "memberships",
    "in general",
    code=[trapezoidal, triangular, ramp],
    twin=Twin(trapezoidal, "ramp(x, right, top_right)", "ramp(x, top_right, right)"),
)
def memberships(proof: Proof) -> None:
    proof.notation(mu=r"\mu(x)")
    proof.define(
        "mu", "1 if b <= x <= c else (x - a) / (b - a) if a < x < b else (d - x) / (d - c) if c < x < d else 0"
    )
    cases = [dict(zip("xabcd", [x, *knots], strict=True)) for x, knots in placements(4, ties=True)]

    def membership(c: Any) -> Any:
        return trapezoidal(c.x, c.a, c.b, c.c, c.d)

    proof.matches("mu", membership, cases)
    proof.matches("mu", lambda c: triangular(c.x, c.a, c.b, c.d), [case for case in cases if case["b"] == case["c"]])
    proof.derive(
        "mu",
        ("== 1 - (b - x) / (b - a)", "1, less the share of the side that is still to climb"),
        ("< 1", "that share is positive"),
        cases=[case for case in cases if case["a"] < case["x"] < case["b"]],
        intro="On the rising side:",
    )
    proof.say("The falling side is its mirror image, so wherever $x$ lies:", "derivation")
    proof.claim("0 <= mu <= 1", cases, "derivation")
    proof.example("mu", membership, {"a": 0, "b": 1, "c": 2, "d": 6, "x": 3})


@proves(
    "gaussian-membership",
    "in general",
    code=[gaussian, log_gaussian],
    twin=Twin(log_gaussian, "distance / 2", "distance"),
)
def bell(proof: Proof) -> None:
    proof.notation(mu=r"\mu(x)")
    proof.define("mu", "exp(-((x - c) ** 2) / (2 * w**2))")
    cases = product(w=[Symbol("w", positive=True)])
    proof.matches("mu", lambda c: gaussian(c.x, c.c, c.w), cases)
    proof.derive(
        "log(mu)",
        ("== -(((x - c) / w) ** 2) / 2", "only the distance from the centre, in widths, matters"),
        ("<= 0", "a square is never negative, so the membership is at most 1"),
        cases=cases,
    )
    proof.claim("mu > 0", cases)
    proof.example("mu", lambda c: gaussian(c.x, c.c, c.w), {"c": 1, "w": 2, "x": 5})


def _paired(c: Any) -> list[Any]:
    lower, share = firing_pair(c.x, c.c)
    return [pair_membership(share, k - lower) if k - lower in (0, 1) else 0 for k in c.K]


@proves(
    "triangular-partition",
    "for 2 to 5 sets",
    code=[partition_memberships, clamp, firing_pair, pair_membership],
    twin=Twin(partition_memberships, "clamp(x, centres[0], centres[last])", "x"),
)
def partition(proof: Proof) -> None:
    proof.notation(inside=r"\hat x", K="")
    proof.define("inside", "min(max(x, c[0]), c[n - 1])")
    proof.define("i", "min(max(k for k in K if c[k] <= inside), n - 2)")
    proof.define("s", "(inside - c[i]) / (c[i + 1] - c[i])")
    proof.define("mu[k]", "1 - s if k == i else s if k == i + 1 else 0")
    cases = [{"x": x, "c": centres, "n": n, "K": range(n)} for n in range(2, 6) for x, centres in placements(n)]
    proof.matches("[mu[k] for k in K]", lambda c: partition_memberships(c.x, c.c), cases)
    proof.matches("[mu[k] for k in K]", _paired, cases)
    proof.derive(
        "sum(mu[k] * c[k] for k in K)",
        ("== (1 - s) * c[i] + s * c[i + 1]", "only two sets fire, and their memberships sum to 1"),
        ("== inside", "so they record exactly where the input lies between the two centres"),
        cases=[case for case in cases if case["n"] <= 3],
    )
    given = {"c": [0, 1, 3, 7], "x": 1.5}
    centres, x = exact(list(given.values()))
    proof.example("s", lambda c: firing_pair(c.x, c.c)[1], {**given, "n": len(centres), "K": range(len(centres))})
    proof.say(f"So the memberships are ${number(partition_memberships(x, centres))}$.")


@proves("product-activation", "for 1 to 4 inputs", code=[product_activation], twin=Twin(product_activation, "*=", "+="))
def activation(proof: Proof) -> None:
    proof.notation(**NOTATION | {"phi": r"\varphi_r(x)", "m": r"\mu_{r,#}"})
    proof.define("phi", "prod(m[i] for i in I)")
    cases: list[Case] = [{"m": reals("m", size), "I": range(size), "N": size} for size in range(1, 5)]
    proof.matches("phi", lambda c: product_activation(c.m), cases)
    proof.derive(
        "phi",
        ("== m[0] * prod(m[i] for i in range(1, N))", "take out any one input: the activation is proportional to it"),
        cases=cases,
    )
    proof.example("phi", lambda c: product_activation(c.m), {"m": [0.75, 0.4], "I": range(2)})


@proves("normalised-activation", "for 1 to 4 rules", code=[normalised], twin=Twin(normalised, "sum(activations)", "1"))
def shares(proof: Proof) -> None:
    proof.notation(**NOTATION)
    proof.define("share[r]", SHARE)
    proof.matches("[share[r] for r in R]", lambda c: normalised(c.phi), RAW_ACTIVATIONS)
    proof.derive(
        "t * phi[r] / sum(t * phi[k] for k in R)",
        ("== t * phi[r] / (t * sum(phi[k] for k in R))", "take the common factor out of the sum"),
        ("== share[r]", "cancel it: only the ratios of the activations matter"),
        cases=[
            {**case, "r": rule, "t": Symbol("t", positive=True)} for case in RAW_ACTIVATIONS[:6] for rule in case["R"]
        ],
        intro="Scale every activation by the same $t > 0$:",
    )
    proof.example("share[0]", lambda c: normalised(c.phi)[0], {"phi": [0.6, 0.2], "R": range(2)})


@proves(
    "gaussian-activation",
    "for 1 to 3 rules",
    code=[gaussian_activations, normalised_from_logs],
    twin=Twin(normalised_from_logs, "log - strongest", "log"),
)
def from_logs(proof: Proof) -> None:
    proof.notation(**NOTATION, ell=r"\ell", top=r"\ell^{*}")
    proof.define("top", "max(ell[k] for k in R)")
    proof.define("share[r]", "exp(ell[r] - top) / sum(exp(ell[k] - top) for k in R)")
    cases: list[Case] = [{"ell": row, "R": range(size)} for size in range(1, 4) for row in orderings(size)]
    proof.matches("[share[r] for r in R]", lambda c: unrounded(normalised_from_logs(c.ell)), cases)
    proof.derive(
        "exp(ell[0]) / sum(exp(ell[k]) for k in R)",
        ("== share[0]", "scale every activation by the reciprocal of the strongest"),
        cases=cases,
        intro="These are the ordinary shares. For rule 0, and so for any:",
    )
    proof.say("The strongest rule now counts 1, so the total cannot vanish:", "derivation")
    proof.claim("sum(exp(ell[k] - top) for k in R) >= 1", cases, "derivation")
    x, width = Rational(1, 2) + Rational(1, 10**4), Rational(1, 100)
    logs = [log_gaussian(x, centre, width) for centre in (0, 1)]
    proof.say(f"Two rules of width ${number(width)}$ are centred on 0 and 1, and $x = {number(x)}$.")
    result = gaussian_activations([x], [[0], [1]], [[width], [width]])[1]
    proof.matches("share[1]", lambda _: result, [{"ell": logs, "R": range(2)}])
    proof.say(
        rf"Then $\ell = {number(logs)}$. Both activations underflow to 0 in floats, yet the second rule's share is"
        rf" ${number(result)} \approx {float(result):.3f}$."
    )


def _scattered(x: list[Any], axes: list[list[Any]]) -> list[Any]:
    """The sparse activations, laid out as the dense ones are."""
    lowers, pair_shares = zip(*map(firing_pair, x, axes, strict=True), strict=True)
    sizes = list(map(len, axes))
    fired = dict(fired_rule(corner, lowers, pair_shares, sizes) for corner in range(2 ** len(x)))
    return [fired.get(rule, 0) for rule in range(sizes[0] * sizes[1])]


def _on_grid(x: list[Any], axes: list[list[Any]]) -> Case:
    first, second = map(partition_memberships, x, axes, strict=True)
    return {"x": x, "axes": axes, "first": first, "second": second, "A": range(2), "B": range(3)}


@proves(
    "sparse-activation",
    "on a grid of 2 by 3 sets",
    code=[grid_activations, fired_rule],
    twin=Twin(fired_rule, "rule * sizes[axis]", "rule * 2"),
)
def sparse(proof: Proof) -> None:
    proof.notation(**NOTATION, first=r"\mu_{#}(x_0)", second=r"\mu_{#}(x_1)", A="", B="")
    proof.define("share[a][b]", "first[a] * second[b]")
    inputs = [([x, y], [centres, others]) for x, centres in placements(2) for y, others in placements(3, name="y")]
    cases = [_on_grid(x, axes) for x, axes in inputs]
    grid = "[share[a][b] for a in A for b in B]"
    proof.matches(grid, lambda c: _scattered(c.x, c.axes), cases)
    proof.matches(grid, lambda c: unrounded(grid_activations(c.x, c.axes)), cases)
    proof.derive(
        "sum(first[a] * second[b] for a in A for b in B)",
        ("== sum(first[a] for a in A) * sum(second[b] for b in B)", "every combination of sets occurs once"),
        ("== 1", "each axis sums to 1, so there is nothing to divide by"),
        cases=[{"first": summing_to_one("p", 2), "second": summing_to_one("q", 3), "A": range(2), "B": range(3)}],
    )
    x, axes = exact([[0.25, 1.5], [[0, 1], [0, 1, 3]]])
    proof.say(f"With centres ${number(axes[0])}$ and ${number(axes[1])}$, and $x = {number(x)}$:")
    activations = _scattered(x, axes)
    proof.check(activations, "==", grid_activations(x, axes), "the example")
    proof.table(["Rule", *map(str, range(len(activations)))], [["Activation", *activations]])


@proves(
    "tsk-output",
    "for 1 to 4 rules, and polynomials of 3 terms in 2 inputs",
    code=[tsk_output, polynomial_consequent],
    twin=Twin(tsk_output, "normalised(activations)", "activations"),
)
def output(proof: Proof) -> None:
    proof.notation(**NOTATION, Y=r"\hat Y(x)", g="g_r(x)", K="")
    proof.define("g", "sum(a[k] * prod(x[i] ** p[k][i] for i in I) for k in K)")
    powers = [[Symbol(f"p{term}{axis}", integer=True, nonnegative=True) for axis in range(2)] for term in range(3)]
    polynomial = {"a": reals("a", 3), "x": reals("x", 2), "p": powers, "I": range(2), "K": range(3)}
    proof.matches("g", lambda c: polynomial_consequent(c.x, c.a, c.p), [polynomial])
    proof.define("Y", "sum(phi[r] * y[r] for r in R) / sum(phi[r] for r in R)")
    proof.define("share[r]", SHARE, block=None)
    cases = [{**case, "y": reals("y", len(case["R"]))} for case in RAW_ACTIVATIONS]
    proof.matches("Y", lambda c: tsk_output(c.phi, c.y), cases)
    proof.derive(
        "Y",
        ("== sum(phi[r] / sum(phi[k] for k in R) * y[r] for r in R)", "divide term by term"),
        ("== sum(share[r] * y[r] for r in R)", "the output is linear in the conclusions"),
        cases=cases,
    )
    line = {"a": [1, 2], "x": [3], "p": [[0], [1]], "I": range(1), "K": range(2)}
    intro = "Rule 0 has a polynomial consequent. With {given}:"
    first = proof.example("g", lambda c: polynomial_consequent(c.x, c.a, c.p), line, intro)
    given = {"phi": [0.6, 0.2], "y": [first, -1], "R": range(2)}
    proof.example("Y", lambda c: tsk_output(c.phi, c.y), given, "Rule 1 has a constant one. With {given}:")


def _squared_miss(c: Any) -> Any:
    return sum((c.Y[t] - tsk_output(c.share[t], c.theta)) ** 2 for t in c.T)


@proves("least-squares-fit", "for 2 rules and 3 inputs", twin=Twin(tsk_output, "(consequents,", "(consequents[::-1],"))
def least_squares(proof: Proof) -> None:
    proof.notation(**NOTATION | {"share": r"\bar\varphi_{#,#}"}, T="", fit=r"\hat Y")
    proof.define("fit[t]", "sum(share[t][r] * theta[r] for r in R)")
    proof.define("E", "sum((Y[t] - fit[t]) ** 2 for t in T)")
    sizes = {"R": range(2), "T": range(3)}
    activations = [summing_to_one(f"share{t}", 2) for t in range(3)]
    case = {"share": activations, "theta": reals("theta", 2), "Y": reals("Y", 3), **sizes}
    proof.matches("E", _squared_miss, [case])
    proof.derive(
        "diff(E, theta[r])",
        ("== 2 * sum((fit[t] - Y[t]) * diff(fit[t], theta[r]) for t in T)", "the chain rule"),
        ("== 2 * sum((fit[t] - Y[t]) * share[t][r] for t in T)", "at the best fit this is 0 for every rule"),
        cases=product([case], r=range(2)),
    )
    given = {"share": [[1, 0], [0.5, 0.5], [0, 1]], "Y": [0, 3, 0], "theta": [1, 1], **sizes}
    proof.example("E", _squared_miss, given, "Two rules cannot draw a peak. With {given}, which is the best fit:")
    best = {name: exact(value) for name, value in given.items()}
    proof.claim("sum((Y[t] - fit[t]) * share[t][r] for t in T) == 0", product([best], r=range(2)), block=None)
