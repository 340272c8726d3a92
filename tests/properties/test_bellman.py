from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdspec import strategies
from tdspec.envs import cliff_walking, evaluate, solve
from tdspec.reference.bellman import bellman_backup
from tdspec.reference.policies import epsilon_greedy_policy, epsilon_greedy_value, expected_value
from tdspec.reference.rules import td_update
from tests.properties.exact_learning import (
    RULES,
    best_values,
    distance,
    fewer,
    flat,
    policy_values,
    table_for,
    target_of,
)


@pytest.mark.clause("bellman-equation", "bounded-mdp", "target-policy")
@fewer
@given(strategies.mdps(3, 3), strategies.shares(), strategies.shares())
def test_the_exact_solution_is_a_fixed_point_of_every_rules_mean_update(mdp, epsilon, alpha):
    optimal, exploring = best_values(mdp, Fraction(0)), best_values(mdp, epsilon)
    for rule, table in zip(RULES, [exploring, optimal, exploring, optimal], strict=True):
        for state, action in np.ndindex(mdp.states, mdp.actions):
            mean = 0
            for chance, reward, following, terminated in mdp.model[state][action]:
                for next_action, share in enumerate(epsilon_greedy_policy(table[following], epsilon)):
                    step = strategies.Step(state, action, reward, following, next_action, terminated, False)
                    target = target_of(rule, step, table, table, epsilon, mdp.gamma)
                    mean += chance * share * td_update(table[state][action], target, alpha)
            assert mean == table[state][action]
    assert bellman_backup(mdp.model, list(map(max, optimal)), mdp.gamma) == optimal
    assert all(low <= high for low, high in zip(flat(exploring), flat(optimal), strict=True))
    np.testing.assert_allclose(solve(mdp.finite(), epsilon=float(epsilon)).q, np.array(exploring, float), atol=1e-9)


@pytest.mark.clause("bellman-equation")
@fewer
@given(strategies.mdps(3, 3), st.data())
def test_a_policys_values_solve_its_equation(mdp, data):
    policy = data.draw(strategies.policies(mdp.states, mdp.actions))
    table = policy_values(mdp, policy)
    assert bellman_backup(mdp.model, list(map(expected_value, table, policy, strict=True)), mdp.gamma) == table


@pytest.mark.clause("contraction")
@fewer
@given(strategies.mdps(), strategies.shares(), st.data())
def test_the_three_backups_contract(mdp, epsilon, data):
    tables, policy = [data.draw(table_for(mdp)) for _ in "12"], data.draw(strategies.policies(mdp.states, mdp.actions))
    for state_values in (
        lambda table: list(map(max, table)),
        lambda table: list(map(expected_value, table, policy, strict=True)),
        lambda table: [epsilon_greedy_value(row, epsilon) for row in table],
    ):
        backups = [bellman_backup(mdp.model, state_values(table), mdp.gamma) for table in tables]
        assert distance(*backups) <= mdp.gamma * distance(*tables)


@pytest.mark.clause("returns-while-exploring")
@pytest.mark.parametrize(("target_epsilon", "earned"), [(0, -50.8000), (0.1, -20.7077)])
def test_what_each_solution_earns_on_the_cliff(target_epsilon, earned):
    # Rounded, so that equally good actions tie.
    table = solve(cliff_walking(), epsilon=target_epsilon).q.round(9).tolist()
    behaviour = [epsilon_greedy_policy(row, 0.1) for row in table]
    assert round(evaluate(cliff_walking(), behaviour).value, 4) == earned
