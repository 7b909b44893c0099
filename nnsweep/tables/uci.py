"""The six tables of the UCI Machine Learning Repository, and how to get their files."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path
lazy import pooch

BASE_URL = "https://archive.ics.uci.edu/ml/machine-learning-databases"
TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Entry:
    address: str
    sha256: str
    credit: str
    columns: str
    label: str = "class"
    coded: str = ""
    """The columns whose numbers stand for categories."""
    note: str = ""


CATALOGUE = {
    "lenses": Entry(
        "lenses/lenses.data",
        "711f22d5a4bed062bb715d39d23d54d2667206fbd97c94c7fd013ede47fb96c2",
        "J. Cendrowska (1987), donated by B. Julien",
        "row age prescription astigmatism tear-rate lenses",
        label="lenses",
        coded="age prescription astigmatism tear-rate lenses",
        note="The classes are 1 for hard lenses, 2 for soft ones and 3 for none.",
    ),
    "iris": Entry(
        "iris/iris.data",
        "6f608b71a7317216319b4d27b4d9bc84e6abd734eda7872b71a458569e2656c0",
        "R. A. Fisher (1936), donated by M. Marshall",
        "sepal-length sepal-width petal-length petal-width species",
        label="species",
    ),
    "vote": Entry(
        "voting-records/house-votes-84.data",
        "c87c14110a5ba91d4a1e313ec7392824458152bf071fa5f5452340488337936e",
        "Congressional Quarterly Almanac (votes of 1984), donated by J. Schlimmer",
        """party handicapped-infants water-project-cost-sharing adoption-of-the-budget-resolution
        physician-fee-freeze el-salvador-aid religious-groups-in-schools anti-satellite-test-ban
        aid-to-nicaraguan-contras mx-missile immigration synfuels-corporation-cutback
        education-spending superfund-right-to-sue crime duty-free-exports
        export-administration-act-south-africa""",
        label="party",
        note="? is a value of its own: the member voted neither way.",
    ),
    "bupa": Entry(
        "liver-disorders/bupa.data",
        "a166a3e7a6f4dc41aaaedc59a107e57d8adcaeb8821f0873d756982f1ea74c92",
        "BUPA Medical Research Ltd, donated by R. S. Forsyth (1990)",
        "mcv alkphos sgpt sgot gammagt drinks selector",
        label="selector",
        coded="selector",
        note="The selector is the customary target but no diagnosis: it marks a train/test split.",
    ),
    "mushroom": Entry(
        "mushroom/agaricus-lepiota.data",
        "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e",
        "Audubon Society field guide (G. H. Lincoff, 1981), donated by J. Schlimmer",
        """class cap-shape cap-surface cap-color bruises odor gill-attachment gill-spacing
        gill-size gill-color stalk-shape stalk-root stalk-surface-above-ring
        stalk-surface-below-ring stalk-color-above-ring stalk-color-below-ring veil-type
        veil-color ring-number ring-type spore-print-color population habitat""",
        note="The classes are e for edible and p for poisonous. ? is a stalk root of its own.",
    ),
    "chess": Entry(
        "chess/king-rook-vs-king-pawn/kr-vs-kp.data",
        "70a5540902b4063d3977d3e820ac5b9fe5624eb5d93709eee5d50d7a94fca205",
        "A. Shapiro (1983), donated by R. Holte",
        """bkblk bknwy bkon8 bkona bkspr bkxbq bkxcr bkxwp blxwp bxqsq cntxt dsopp dwipd hdchk
        katri mulch qxmsq r2ar8 reskd reskr rimmx rkxwp rxmsq simpl skach skewr skrxp spcop stlmt
        thrsk wkcti wkna8 wknck wkovl wkpos wtoeg class""",
    ),
}


def fetch(entry: Entry) -> Path:
    """Return the table's file after checking its SHA-256.

    It is taken from the folder in NNSWEEP_DATA if that is set, and otherwise downloaded to the
    cache.
    """
    url = f"{BASE_URL}/{entry.address}"
    folder = os.environ.get("NNSWEEP_DATA")
    path = Path(folder or user_cache_path("nnsweep")).expanduser() / Path(entry.address).name
    remedy = f"Save {url} as {path}"
    if folder:
        try:
            if pooch.file_hash(path) == entry.sha256:
                return path
            fault = "its SHA-256 is not the original's"
        except OSError as error:
            fault = str(error.strerror)
        raise ValueError(f"cannot use {path.name} in NNSWEEP_DATA: {fault}. {remedy}")

    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, entry.sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "wrong SHA-256" if isinstance(error, ValueError) else type(error).__name__
        raise ValueError(
            f"cannot download {path.name} ({cause}). {remedy}, "
            "or set NNSWEEP_DATA to a folder that holds it"
        ) from error
    return path
