"""The papers that several parts or experiments cite."""

ACKLEY = "Ackley, Hinton and Sejnowski, Cognitive Science 9, 147 (1985)"
GARDNER = "Gardner, J. Phys. A 21, 257 (1988)"
HOPFIELD = "Hopfield, Proc. Natl. Acad. Sci. USA 79, 2554 (1982)"
KRAUTH_MEZARD_1987 = "Krauth and Mézard, J. Phys. A 20, L745 (1987)"
KRAUTH_MEZARD_1989 = "Krauth and Mézard, J. Phys. France 50, 3057 (1989)"
SHERRINGTON = "Sherrington and Kirkpatrick, Phys. Rev. Lett. 35, 1792 (1975)"
SOMPOLINSKY = "Sompolinsky, Phys. Rev. A 34, 2571 (1986)"
