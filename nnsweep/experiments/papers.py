"""The papers to cite for what a sweep does."""

from collections.abc import Iterable

ACKLEY = "Ackley, Hinton and Sejnowski, Cognitive Science 9, 147 (1985)"
AMIT = "Amit, Gutfreund and Sompolinsky, Phys. Rev. Lett. 55, 1530 (1985)"
COVER = "Cover, IEEE Trans. Electron. Comput. 14, 326 (1965)"
GARDNER = "Gardner, J. Phys. A 21, 257 (1988)"
HOPFIELD = "Hopfield, Proc. Natl. Acad. Sci. USA 79, 2554 (1982)"
KIRKPATRICK = "Kirkpatrick, Gelatt and Vecchi, Science 220, 671 (1983)"
MINOVER = "Krauth and Mézard, J. Phys. A 20, L745 (1987)"
SHERRINGTON = "Sherrington and Kirkpatrick, Phys. Rev. Lett. 35, 1792 (1975)"
ZERO_ENTROPY = "Krauth and Mézard, J. Phys. France 50, 3057 (1989)"

BY_RULE = {
    "hebb": [HOPFIELD, AMIT],
    "centered_hebb": ["Amit, Gutfreund and Sompolinsky, Phys. Rev. A 35, 2293 (1987)"],
    "pseudo_inverse": ["Personnaz, Guyon and Dreyfus, J. Physique Lett. 46, L359 (1985)"],
    "storkey": ["Storkey, Proc. ICANN 97, 451 (1997)"],
    "perceptron": ["Rosenblatt, Psychol. Rev. 65, 386 (1958)", GARDNER],
    "symmetric_perceptron": [GARDNER],
    "minover": [MINOVER],
    "optimal": [COVER, GARDNER],
    "max_norm": [MINOVER],
    "binary": ["Krauth and Opper, J. Phys. A 22, L519 (1989)", ZERO_ENTROPY],
    "binary_bp": ["Braunstein and Zecchina, Phys. Rev. Lett. 96, 030201 (2006)", ZERO_ENTROPY],
    "dense": [
        "Krotov and Hopfield, Adv. Neural Inf. Process. Syst. 29, 1172 (2016)",
        "Demircigil, Heusel, Löwe, Upgang and Vermet, J. Stat. Phys. 168, 288 (2017)",
    ],
}


def for_rules(rules: Iterable[str], *also: str) -> list[str]:
    return list(
        dict.fromkeys([*also, *(paper for rule in rules for paper in BY_RULE.get(rule, ()))])
    )
