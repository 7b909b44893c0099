"""What the options of a machine may be, from Python and in a sweep."""

from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

MAX_UNITS = 1000
CLASSIFIER_SCHEDULE, CLASSIFIER_DECAY = "1@2 1@1.5 2@1", 0.5

Units = Annotated[int, Ge(0), Le(MAX_UNITS)]
Times = Annotated[int, Ge(1), Le(10**7)]
Rate = Annotated[float, Gt(0), Le(1e6)]
Chance = Annotated[float, Ge(0), Le(1)]
Links = Literal["full", "layered", "restricted"]
Initial = Literal["zero", "random"]
Update = Literal["gradient", "sign"]
Statistics = Literal["annealed", "exact"]
