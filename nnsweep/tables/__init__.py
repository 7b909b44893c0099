"""Classification tables: those of the UCI repository by name, and the user's own by path.

This module holds only the names, because the readers are slow to import.
"""

from nnsweep.tables.uci import CATALOGUE

# These tables come with scikit-learn, and need no download. Each has its loader and its credit.
BUNDLED = {
    "wine": ("load_wine", "M. Forina and others, donated by S. Aeberhard (1991)"),
    "cancer": ("load_breast_cancer", "W. Wolberg, O. Mangasarian and N. Street (1995)"),
    "digits": ("load_digits", "E. Alpaydin and C. Kaynak (1998)"),
}
NAMES = (*CATALOGUE, *BUNDLED)
