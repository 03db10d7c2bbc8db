"""Faults that only the comparison of two captures catches."""

from .....engine import Alteration
from .builders import KEY_FREE, altered, on

FAULTS = [
    altered(
        "rebuild-forgets-endpoint",
        "After a rebuild, the registry no longer has the sandbox's endpoint.",
        on(f"{KEY_FREE}-open"),
        "suite.rebuild",
        Alteration("sandboxes.json", '"endpointUrl"', '"forgotten"'),
        begins="rebuild.settings.kept",
    ),
    altered(
        "upgrade-loses-credential",
        "After an upgrade, the gateway lists no key for the earlier sandbox's provider.",
        on(base="ubuntu-upgrade-from-version-docker"),
        "suite.upgrade",
        Alteration("provider list", '"NVIDIA_INFERENCE_API_KEY"', ""),
    ),
]
