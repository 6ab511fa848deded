"""The Python package, as the build has put it together."""

import sys

import hypothesis
from command import BUILD

sys.path.insert(0, str(BUILD / "python"))

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
