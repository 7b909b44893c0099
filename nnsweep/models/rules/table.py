"""The table of rules. One entry makes a rule available everywhere."""

from nnsweep.declarations.parts import by_name
from nnsweep.models.rules.binary.belief_propagation import BeliefPropagation
from nnsweep.models.rules.binary.exact import Binary
from nnsweep.models.rules.clipped_hebb import ClippedHebb
from nnsweep.models.rules.covariance import Covariance
from nnsweep.models.rules.dense import Dense
from nnsweep.models.rules.dreaming import Dreaming
from nnsweep.models.rules.hebb import CenteredHebb, Hebb
from nnsweep.models.rules.logistic.rule import Logistic
from nnsweep.models.rules.max_norm.rule import MaxNorm
from nnsweep.models.rules.minover import Minover
from nnsweep.models.rules.optimal.rule import Optimal
from nnsweep.models.rules.perceptron import Perceptron, SymmetricPerceptron
from nnsweep.models.rules.positive import Positive
from nnsweep.models.rules.pseudo_inverse import PseudoInverse
from nnsweep.models.rules.rule import Rule
from nnsweep.models.rules.sequence import Sequence
from nnsweep.models.rules.storkey import Storkey
from nnsweep.models.rules.unlearning import Unlearning

RULES: dict[str, Rule] = by_name(
    Hebb(),
    CenteredHebb(),
    ClippedHebb(),
    Covariance(),
    Sequence(),
    PseudoInverse(),
    Storkey(),
    Unlearning(),
    Dreaming(),
    Perceptron(),
    SymmetricPerceptron(),
    Minover(),
    Optimal(),
    MaxNorm(),
    Positive(),
    Logistic(),
    Binary(),
    BeliefPropagation(),
    Dense(),
)
NEURON_DEFAULT, NETWORK_DEFAULT = Optimal.name, Hebb.name
