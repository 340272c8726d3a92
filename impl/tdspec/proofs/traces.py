from typing import Any

from sympy import Integer, Rational, nan

from tdspec.proofs.kit import Proof, Twin, exact, positive, product, proves, rows, slack, whole
from tdspec.reference.rules import td_update
from tdspec.reference.traces import (
    accumulating_trace,
    clearing_trace,
    decayed_trace,
    is_live,
    replacing_trace,
    trace_update,
    watkins_trace,
)

TRACE_NOTATION = {"z_new": "z^{+}", "w_new": "w^{+}", "z_next": "z'", "over": r"\text{the episode is over}"}


@proves(
    "trace-marks",
    "in general",
    code=[accumulating_trace, replacing_trace, clearing_trace],
    twin=Twin(replacing_trace, "max(trace, feature)", "feature"),
)
def marks(proof: Proof) -> None:
    names = {name: rf"z^{{+}}_{{\text{{{name}}}}}" for name in ("accumulating", "replacing", "clearing")}
    proof.notation(same=r"\text{the entry is in the visited state}", **names)
    proof.define("accumulating", "z + x")
    proof.define("replacing", "max(z, x)")
    proof.define("clearing", "x if same else z")
    proof.matches("accumulating", lambda c: accumulating_trace(c.z, c.x))
    either_order = [dict(zip("zx", row["pair"], strict=True)) for row in rows("pair", 2)[1:]]
    proof.matches("replacing", lambda c: replacing_trace(c.z, c.x), either_order)
    proof.matches("clearing", lambda c: clearing_trace(c.z, c.x, c.same), product(same=[False, True]))
    proof.derive(
        "accumulating - replacing",
        ("== z + 1 - max(z, 1)", "for the visited pair"),
        ("== z", "a replacing trace is never above 1"),
        cases=[{"x": Integer(1), "z": z} for z in (1 - positive("u"), Integer(1))],
        intro="The first two differ only on a revisit, by what is left of the trace:",
    )
    traces, features = exact([[0.5, 0.25], [1, 0]])
    proof.say(r"Action 0 is taken in a state whose traces are $(0.5,\ 0.25)$:")
    after = [
        list(map(accumulating_trace, traces, features, strict=True)),
        list(map(replacing_trace, traces, features, strict=True)),
        list(map(clearing_trace, traces, features, [True, True], strict=True)),
    ]
    proof.table(["Accumulating", "Replacing", "Clearing"], [after])


@proves("trace-update", "in general", code=[trace_update], twin=Twin(trace_update, " * trace", ""))
def update(proof: Proof) -> None:
    proof.notation(**TRACE_NOTATION)
    proof.define("w_new", "w + alpha * delta * z_new")
    proof.matches("w_new", lambda c: trace_update(c.w, c.delta, c.z_new, c.alpha))
    faded = decayed_trace(slack("z"), slack("gamma"), 0, False)
    one_step = [
        {"x": x, "z_new": marked}
        for x in exact([0, 1])
        for marked in (accumulating_trace(faded, x), replacing_trace(faded, x), clearing_trace(faded, x, bool(x)))
    ]
    proof.matches("w_new", lambda c: td_update(c.w, c.w + c.delta, c.alpha) if c.x else c.w, one_step)
    proof.derive(
        "w_new",
        ("== w + alpha * delta * x", "the visited entry makes the TD update, and no other moves"),
        cases=one_step,
        intro=r"At $\lambda = 0$ nothing is left of earlier steps, so each kind of mark gives $z^{+} = x$:",
    )
    given = {"w": 2, "alpha": 0.5, "delta": 4, "z_new": 0.25}
    proof.example("w_new", lambda c: trace_update(c.w, c.delta, c.z_new, c.alpha), given)


@proves("trace-reset", "in general", code=[decayed_trace], twin=Twin(decayed_trace, "0 if episode_over else ", ""))
def reset(proof: Proof) -> None:
    proof.notation(**TRACE_NOTATION)
    proof.define("z_next", "0 if over else gamma * lam * z_new")

    def decayed(c: Any) -> Any:
        return decayed_trace(c.z_new, c.gamma, c.lam, c.over)

    proof.matches("z_next", decayed, [{"over": False}, {"over": True}, {"over": True, "z_new": nan}])
    proof.matches(
        "w", lambda c: trace_update(c.w, c.delta, accumulating_trace(decayed(c), 0), c.alpha), [{"over": True}]
    )
    proof.derive(
        "w + alpha * delta * z_next",
        ("== w", "it moves only once it is visited again"),
        cases=[{"over": True}],
        intro="An action cannot earn a reward in a later episode. After the reset, later errors leave its entry alone:",
    )
    proof.example(
        "z_next", decayed, {"z_new": 1, "gamma": 0.9, "lam": 0.5, "over": False}, "With {given}, in mid-episode:"
    )


@proves("watkins-cut", "for 1 to 4 actions", code=[watkins_trace], twin=Twin(watkins_trace, "==", "<="))
def cut(proof: Proof) -> None:
    proof.notation(z_next="z'", kept=r"z'_{\text{Watkins}}", best=r"\max_{b} Q(s',b)")
    cases = [{**row, "a_next": action} for row in rows("Qn") for action in row["A"]]
    proof.define("best", "max(Qn[b] for b in A)", None)
    proof.define("kept", "z_next if Qn[a_next] == best else 0")

    def kept(c: Any) -> Any:
        return watkins_trace(c.z_next, c.Qn[c.a_next], max(c.Qn))

    proof.matches("kept", kept, cases)
    proof.derive(
        "(r + gamma * best - Q) + gamma * (y - Qn[a_next])",
        ("== (r + gamma * y - Q) + gamma * (best - Qn[a_next])", "regroup"),
        ("== r + gamma * y - Q", "if the action is greedy, and only then"),
        cases=[case for case in cases if case["n"] < 4 and case["Qn"][case["a_next"]] == max(case["Qn"])],
        intro="A trace adds the next step's error to this one's. If the next step's target is $y$, the two join up "
        "into the error of a longer return:",
    )
    exploring = [case for case in cases if case["Qn"][case["a_next"]] != max(case["Qn"])]
    proof.claim("best - Qn[a_next] > 0", exploring, None)
    row, trace = exact([[3, 1, 3], 0.45])
    proof.say(r"With $Q(s',\cdot) = (3,\ 1,\ 3)$ and $z' = 0.45$:")
    proof.table(["$a'$", 0, 1, 2], [["Trace kept", *(watkins_trace(trace, value, max(row)) for value in row)]])


@proves(
    "trace-cutoff",
    "at points either side of the cut-off, with the loss bounded in general",
    code=[is_live],
    twin=Twin(is_live, " * fresh_mark", ""),
)
def cutoff(proof: Proof) -> None:
    proof.notation(z_next="z'", kept=r"z'_{\text{kept}}", rate=r"\rho")
    threshold = Rational(1, 10**8)
    near = [
        {"m": size, "z_next": sign * size * threshold * (1 + side * threshold)}
        for size in exact([0.01, 1])
        for sign in (1, -1)
        for side in (1, -1)
    ]
    proof.define("kept", "z_next if abs(z_next) > 10**-8 * m else 0")
    proof.matches("kept", lambda c: c.z_next if is_live(c.z_next, c.m) else 0, near)

    odds = positive("odds")
    lost = [{"rate": 1 / (1 + odds), "z_next": slack("z"), "alpha": slack("alpha"), "D": slack("D"), "K": whole("K")}]
    proof.define("total[K]", "alpha * D * z_next * (1 - rate**K) / (1 - rate)", None)
    proof.notation(total=r"\text{lost}_{#}")
    proof.claim("total[0] == 0", lost, None)
    proof.matches("total[K + 1]", lambda c: trace_update(c.total[c.K], c.D, c.z_next * c.rate**c.K, c.alpha), lost)
    proof.derive(
        "total[K]",
        ("== alpha * D * z_next * (1 - rate**K) / (1 - rate)", "a geometric series"),
        ("<= alpha * D * z_next / (1 - rate)", "however long the episode"),
        cases=lost,
        intro=r"Let $\rho = \gamma\lambda < 1$. Had a dropped trace $z'$ been kept for $K$ more steps, with no TD "
        "error larger than $D$, it would have moved its weight by at most:",
    )

    def lifetime(rate: float) -> int:
        trace, steps = 1.0, 0
        while is_live(trace, 1):
            trace, steps = decayed_trace(trace, 1, rate, False), steps + 1
        return steps

    rates = [0.5, 0.9, 0.99]
    proof.table([r"$\gamma\lambda$", *rates], [["Steps that a single mark lives", *map(lifetime, rates)]])
