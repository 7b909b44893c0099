"""What theory predicts. Every function takes numbers or arrays, which broadcast."""

from nnsweep.theory.binary import (
    binary_annealed_capacity,
    binary_annealed_entropy,
    binary_capacity,
    binary_entropy,
    binary_stability,
    binary_symmetric_capacity,
)
from nnsweep.theory.box import box_capacity, box_stability
from nnsweep.theory.by_rule import first_step_overlap, stability_density, stability_peak
from nnsweep.theory.hebb_variants import (
    clipped_capacity,
    clipped_overlap,
    diluted_capacity,
    diluted_overlap,
    sequence_capacity,
    sequence_overlap,
)
from nnsweep.theory.hopfield import (
    centered_hebb_capacity,
    hopfield_capacity,
    hopfield_first_order_load,
    hopfield_first_order_temperature,
    hopfield_glass_temperature,
    hopfield_overlap,
    hopfield_q,
    hopfield_retrieval_temperature,
)
from nnsweep.theory.logistic import logistic_error_fraction, logistic_teacher_overlap
from nnsweep.theory.one_pattern import one_pattern_first_step, one_pattern_second_step
from nnsweep.theory.paramagnet import (
    glass_energy,
    glass_free_energy,
    hopfield_energy,
    hopfield_free_energy,
)
from nnsweep.theory.recall import (
    diluted_symmetry,
    hebb_second_step_overlap,
    kepler_abbott_overlap,
)
from nnsweep.theory.sparse_coding import sparse_capacity, sparse_overlap
from nnsweep.theory.spherical import (
    cover,
    gardner_capacity,
    gardner_derrida,
    gardner_stability,
    gardner_volume,
    positive_capacity,
    positive_stability,
)
from nnsweep.theory.teacher import (
    generalisation_error,
    hebb_teacher_overlap,
    optimal_teacher_overlap,
    pseudo_inverse_teacher_overlap,
    teacher_capacity,
    teacher_stability,
)
