import itertools
from collections.abc import Iterator
from typing import Any

from sympy import Integer, Rational, factor

from tdspec.proofs.kit import (
    Proof,
    Twin,
    exact,
    orderings,
    positive,
    proves,
    reals,
    refutes,
    rows,
    slack,
    summing_to_one,
)
from tdspec.reference.policies import epsilon_greedy_policy, expected_value
from tdspec.reference.rules import double_q_preference, double_q_target, q_learning_target
from tdspec.reference.tables import updated_table


def _single(row: Any) -> Any:
    return q_learning_target(0, row, 1, False)


def _double(selector: Any, evaluator: Any) -> Any:
    """The mean over ties: six draws share out evenly among one, two or three best actions."""
    return sum(double_q_target(0, selector, evaluator, Rational(sixth, 6), 1, False) for sixth in range(6)) / Integer(6)


@proves("bias-of-the-maximum", "for 2 actions and 1 to 3 outcomes", twin=Twin(q_learning_target, "max(", "min("))
def single(proof: Proof) -> None:
    proof.notation(R="Q^{(#)}(#)", q="q(#)", single=r"\mathbb{E}[\max_b Q(b)]")
    cases = [
        {"R": drawn, "p": [slack(f"p{i}") for i in range(size)], "N": size, "A": range(2), "a": a}
        for size in range(1, 4)
        for drawn in itertools.product(*(orderings(2, str(i)) for i in range(size)))
        for a in range(2)
    ]
    proof.define("single", "sum(p[i] * max(R[i][b] for b in A) for i in range(N))", None)
    proof.define("q[a]", "sum(p[i] * R[i][a] for i in range(N))", None)

    def mean_maximum(c: Any) -> Any:
        return expected_value([_single(row) for row in c.R], c.p)

    proof.matches("single", mean_maximum, cases)
    proof.claim("single >= q[a]", cases)
    proof.say("for every action $a$, and so for the best.", "formula")
    proof.derive(
        "sum(p[i] * max(R[i][b] for b in A) for i in range(N))",
        (">= sum(p[i] * R[i][a] for i in range(N))", "a maximum is at least any entry"),
        ("== q[a]", "the estimate is unbiased"),
        cases=cases,
        intro="Let the row of estimates come out as $Q^{(i)}$ with probability $p_i$:",
    )
    coins = {"R": list(itertools.product([1, -1], repeat=2)), "p": [0.25] * 4, "N": 4, "A": range(2)}
    intro = r"Two actions each pay $\pm 1$ with equal chances, so both are worth 0. With one sample of each:"
    proof.define("single", "sum(max(R[i][b] for b in A) for i in range(N)) / N", None)
    proof.example("single", mean_maximum, coins, intro)


@proves(
    "double-estimator",
    "for 1 to 3 actions and 3 outcomes",
    twin=Twin(double_q_target, "evaluator_row[", "next_row["),
)
def double(proof: Proof) -> None:
    proof.notation(R="Q_2^{(#)}(#)", q="q(#)", e="e^{(#)}(#)", best="a^{*}", double=r"\mathbb{E}[Q_2(a^{*}) \mid Q_1]")
    chances = summing_to_one("p", 3)

    def unbiased(q: list[Any]) -> dict[str, Any]:
        raw = [reals(f"e{b}_", 3) for b in range(len(q))]
        errors = [[column[i] - expected_value(column, chances) for column in raw] for i in range(3)]
        return {"q": q, "e": errors, "p": chances, "N": 3, "R": [[*map(sum, zip(q, e, strict=True))] for e in errors]}

    proof.define("double", "sum(p[i] * R[i][best] for i in range(N))", None)
    selections = [
        {**row, **unbiased(reals("q", len(row["A"]))), "best": action, "u": Rational(rank, len(ties))}
        for row in rows("Q1", 3)
        for ties in [[b for b in row["A"] if row["Q1"][b] == max(row["Q1"])]]
        for rank, action in enumerate(ties)
    ]

    def mean_target(c: Any) -> Any:
        return expected_value([double_q_target(0, c.Q1, evaluator, c.u, 1, False) for evaluator in c.R], c.p)

    proof.matches("double", mean_target, selections)
    proof.derive(
        "double",
        (
            "== sum(p[i] * (q[best] + e[i][best]) for i in range(N))",
            "independence: the choice leaves each chance as it was",
        ),
        ("== q[best]", "the errors have mean zero"),
        cases=[{**unbiased(reals("q", 3)), "best": best} for best in range(3)],
        intro="Fix $Q_1$, and so $a^{*}$. Let $Q_2$ miss $q$ by the row of errors $e^{(i)}$ with probability $p_i$:",
    )
    truths = [{**row, **unbiased(row["q"]), "best": best} for row in rows("q", 3) for best in row["A"]]
    proof.claim("double == q[best] <= max(q[b] for b in A)", truths)
    samples = list(itertools.product([1, -1], repeat=2))
    mean = sum(_double(*tables) for tables in itertools.product(samples, repeat=2)) / len(samples) ** 2
    proof.check(mean, "==", 0)
    proof.say(
        f"For the two actions above, with one sample of each in each table, the mean over all 16 cases is {mean}."
    )


@refutes("underestimation", twin=Twin(double_q_target, "evaluator_row[", "next_row["))
def underestimation(proof: Proof) -> None:
    samples, chances = exact([[0, 1], [0, -1]]), exact([0.75, 0.25])
    truth = max(expected_value([row[action] for row in samples], chances) for action in range(2))
    high = expected_value([_single(row) for row in samples], chances)
    low = expected_value(
        [expected_value([_double(one, other) for other in samples], chances) for one in samples], chances
    )
    proof.check([low, truth], "<", [truth, high])
    proof.table(["Mean of the double estimate", "Best true value", "Mean of the maximum"], [[low, truth, high]])


def _pulled(tables: Any, chance: Any, epsilon: Any, alpha: Any) -> Iterator[tuple[Any, Any]]:
    """Every result of one Double Q step on two arms that pay ±1, with its probability."""
    policy = epsilon_greedy_policy(list(map(double_q_preference, *tables, strict=True)), epsilon)
    for arm, table, reward in itertools.product(range(2), range(2), (1, -1)):
        updated = updated_table(tables, table, arm, reward, alpha)
        # Factored, so that SymPy can see each entry's sign.
        yield [list(map(factor, row)) for row in updated], chance * policy[arm] / 4


@refutes("dependent-tables", twin=Twin(double_q_preference, "first + second", "0 * first"), also="Measured")
def dependent(proof: Proof) -> None:
    proof.notation(bias=r"\mathbb{E}[Q_2(a^{*})]")

    def after_two_pulls(c: Any) -> Any:
        ends: Any = [(exact([[0, 0], [0, 0]]), 1)]
        for _ in range(2):
            ends = [end for tables, chance in ends for end in _pulled(tables, chance, c.epsilon, c.alpha)]
        return sum(chance * _double(*tables) for tables, chance in ends)

    proof.define("bias", "-((1 - epsilon) * alpha**2 / 16)")
    proof.matches("bias", after_two_pulls, [{"alpha": 1 / (1 + positive("u"))}])
    proof.example("bias", after_two_pulls, {"alpha": 0.5, "epsilon": 0.2})
