"""What a name suggests that a variable is for. These are hints: behaviour has the last word."""

import re
from collections.abc import Iterable
from functools import cache

RESHAPED = "_shaped_reward"  # the variable that the review gives to a reward that is reshaped inside a target
_GREEK = str.maketrans({"α": "alpha", "γ": "gamma", "ε": "epsilon", "ϵ": "epsilon", "λ": "lambda", "τ": "tau"})
_START = "(?:start(?:ing)?|init(?:ial)?|max(?:imum)?|begin|base|default|0)"
_END = "(?:min(?:imum)?|end|final)"
_COUNT = "(?:n|no|nb|nr|num|number|numberof|total|max|amount)"
_EPSILON = "(?:eps|epsilon|epsillon|epislon|epilson|epsi|e?greed[y]?(?:rate)?|explor(?:e|ation)(?:rate|prob|proba|probability|factor)?|exploraci[oó]n|explora[cç][aã]o|exp(?:l)?rate|randomactionprob)"  # noqa: E501
_ALPHA = "(?:alpha|alfa|lr|eta|learn(?:ing)?(?:rate|factor)|lrate|stepsize)"

_PARAMETERS = {
    "alpha": f"{_START}?{_ALPHA}{_START}?",
    "gamma": "gamma|gama|gam|df|disc|(?:reward)?discount(?:ing|ed)?(?:factor|rate|t)?(?:gamma)?|rewarddecay",
    "epsilon": f"{_START}?{_EPSILON}{_START}?",
    "epsilon-decay": f"{_EPSILON}decay(?:rate|factor|steps|episodes|frames)?|decayrate",
    "alpha-decay": f"{_ALPHA}decay(?:rate|factor)?",
    "floor": f"{_END}(?:{_EPSILON}|{_ALPHA})|(?:{_EPSILON}|{_ALPHA}){_END}",
    "lam": "(?:td|trace)?(?:lam|lamb|lambd|lambtha|lamda|lmbda|lmbd|lmda|lbda|lbd|lambda)(?:a|val|value|param|coeff|factor)?|l|tracedecay(?:rate)?",  # noqa: E501
    "temperature": f"{_START}?(?:temperature|temp|tau)",
    "n": "n|nstep|nsteps|stepn",
    "episodes": f"{_COUNT}?(?:of)?(?:train|training)?(?:episodes|epochs|games)|{_COUNT}(?:of)?(?:train|training)?(?:episode|eps?|epis?|epoch)|episodes?(?:num|count|limit|number)",  # noqa: E501
    "planning": "(?:n|num)?plan(?:ning)?(?:steps?)?",
    "steps": f"{_COUNT}?(?:train|training)?(?:steps?|timesteps|iter(?:ation)?s?|t)(?:perep(?:isode)?)?|(?:max)?ep(?:isode)?(?:length|len|steps)|(?:step|time)limit|horizon",  # noqa: E501
    "state-count": f"{_COUNT}(?:of)?(?:s|states?|obs|observations?)|(?:states?|obs|observation)(?:space)?(?:size|dim|n|num|count|shape)|sdim",  # noqa: E501
    "action-count": f"{_COUNT}(?:of)?(?:a|acts?|actions?)|(?:actions?|act)(?:space)?(?:size|dim|n|num|count)|adim",
    "actions": "(?:all|possible|available|legal|valid)?(?:actions|actionlist|actionset|actionspace|actspace)|get(?:legal|possible|valid)actions|actionfn",  # noqa: E501
    "states": "(?:all)?(?:states|statelist|statespace|observationspace|obsspace)",
    "env": "(?:train|gym|the|my)?(?:env|environment|mdp|world|gridworld|game|task|maze)",
    "env-id": "(?:env|environment)(?:id|name)",
    "agent": "(?:rl|q|the|td)?(?:agent|learner|brain|player)|rl",
    "policy": "(?:behaviou?r|behave|exploration|action)?policy(?:fn|func|function)?|(?:choose|select|get)action(?:fn)?",
    "table": "(?:init(?:ial)?)?(?:q(?:table|values?|vals?|func|function|matrix|sa|tab|dict)?|table|actionvalues?|values)(?:[12ab])?",  # noqa: E501
    "traces": "e|z|etable|etraces?|traces?|elig(?:ibility)?(?:traces?)?",
    "config": "cfg|conf|config|configuration|args|params|parameters|opts?|options|hp|hparams|hyper(?:params|parameters)?|settings|agent(?:init)?info",  # noqa: E501
    "seed": "(?:random)?seed",
    "rng": "rng|generator|randomstate|nprandom",
    "quiet": "verbose|render|plot|show|debug|display|log|save|visuali[sz]e",
    "training": "(?:is)?(?:train|training|learning|explore)(?:mode)?",
}
_MARK = "(?:next|new|nxt|prev|previous|old|last|cur|curr|current|n)?"
_CHANGED = "(?:shaped|mod|modified|custom|adj|adjusted|scaled|clipped)?"
_SUFFIX = r"(?:next|new|prime|dash|prev|old|cur|curr|current|idx|index|id|key|taken|t|tp1|tm1|t1|p|n|\d)?"
_TRANSITION = {
    "coin": "coin|flip|heads|which(?:table|q)?|(?:update|use)q?(?:first|second|[ab12])",
    "continuing": "(?:is)?(?:not|non)(?:done|terminal|terminated)|alive|cont|continues?|continuing",
    "episode": "(?:i|cur|curr|current)?(?:episode|ep|epoch)(?:i|idx|index|no)?",
    "mask": ".*mask.*|.*(?:legal|valid|available|possible|allowed).*",
    "info": f"{_MARK}info{_SUFFIX}",
    "truncated": ".*trunc.*|time(?:out|limit)",
    "terminated": ".*termin.*|term|absorbing",
    "done": ".*done.*|d|(?:is|episode|game)?(?:end|ended|over|finished|final|last)(?:step)?",
    "reward": f"{_CHANGED}{_MARK}(?:r|rew|rwd|reward|cost){_SUFFIX}|shaped",
    "state": f"{_MARK}(?:s|ss|st|state|ob|obs|o|observation|pos|position|cell|loc|location){_SUFFIX}",
    "action": f"{_MARK}(?:a|aa|act|action|move){_SUFFIX}",
}
_ALGORITHMS = {
    "true-online-sarsa": "trueonline",
    "q-lambda": "watkins|q(?:learning)?lam",
    "sarsa-lambda": "sarsa.?lam|lambdasarsa|eligib",
    "n-step-sarsa": "nstep",
    "double-q": "double|twin",
    "expected-sarsa": "expect|expsarsa|esarsa|evsarsa",
    "sarsa": "sarsa",
    "q-learning": "qlearn|qagent|qupdate|updateq",
}
_OUT_OF_SCOPE = "montecarlo|^mc|dyna(?!mic)|dqn|deep|reinforce(?!ment)|actorcritic|prioriti|treebackup|sigma|(?:value|policy)iter|predict|bandit"  # noqa: E501


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.translate(_GREEK).lower())


def _lookup(patterns: dict[str, str], name: str) -> str | None:
    return next((role for role, pattern in patterns.items() if re.fullmatch(pattern, _plain(name))), None)


@cache
def role_of(name: str) -> str | None:
    """The role of a hyperparameter, or of something that a learner is built from."""
    role = _lookup(_PARAMETERS, name)
    core = _lookup(_PARAMETERS, re.sub(r"(?i)^(?:ql?|agent|sarsa|td|rl)_|_(?:[a-z]|val|value|param|rate)$", "", name))
    if role is None and core in ("alpha", "gamma", "epsilon"):
        return core
    if role is None and re.fullmatch(f"(?:current|curr?|decayed|this|episode){_EPSILON}|{_EPSILON}(?:t|i|k|now|threshold|current)", _plain(name)):  # noqa: E501  # fmt: skip
        return "current-epsilon"
    return role


@cache
def part_of(name: str) -> str | None:
    """The part of a transition that a parameter stands for."""
    return _lookup(_TRANSITION, name)


def timing_of(name: str) -> int:
    """Negative if the name points back in time, positive if it points forward."""
    if re.search("prev|old|last|tm1", _plain(name)):
        return -1
    return int(name.endswith("_") or bool(re.search("next|new|nxt|prime|dash|tp1|2$|^n[sa]$|^[sa]p$", _plain(name))))


def parts_by_name(names: Iterable[str]) -> dict[str, str]:
    """The part that each name stands for, with the later of two states, actions or masks as the next one."""
    parts = {name: part for name in names if (part := part_of(name)) and role_of(name) != "actions"}
    for kind in ("state", "action", "mask"):
        alike = sorted((name for name, part in parts.items() if part == kind), key=timing_of)
        if len(alike) > 1 or (alike and timing_of(alike[0]) > 0):
            parts[alike[-1]] = f"next_{kind}"
    return parts


def algorithm_hint(name: str) -> str | None:
    """In Class.method, the method has the last word."""
    parts = map(_plain, reversed(name.split(".")))
    return next((key for part in parts for key, pattern in _ALGORITHMS.items() if re.search(pattern, part)), None)


def sounds_out_of_scope(name: str) -> bool:
    """Whether the name is that of a method that the specification does not cover."""
    return bool(re.search(_OUT_OF_SCOPE, _plain(name)))
