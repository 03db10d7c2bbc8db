"""`seatrial schema`"""

import click

from ....onboarding.schema import manifest_schema
from ...output.terminal import Terminal


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of onboarding manifests, for an editor.

    \b
    Save it as manifest.schema.json, and begin a manifest with:
      # yaml-language-server: $schema=manifest.schema.json
    """
    Terminal.stdout().json(manifest_schema())
