"""The programs that a launcher script can start."""

from .core import Exit, load_function, warn, world

# Kept rehearsals have these two-word names in their launchers, so the names must not change.
ENTRY_POINTS = {
    "nemoclaw main": "nemoclaw.cli",
    "nemoclaw backup": "nemoclaw.backup_script",
    "openshell main": "openshell.cli",
    "ssh main": "openshell.ssh",
    "installer main": "installer.scripts:install",
    "installer launchable": "installer.scripts:install_launchable",
    "releases curl": "installer.curl",
    "containers run_program": "sandbox.launcher",
    "containers forward": "containers.forward",
    "host docker": "host.docker",
    "host systemctl": "host.docker:run_systemctl",
    "host uname": "host.programs:run_uname",
    "host nvidia_smi": "host.programs:run_nvidia_smi",
    "host ss": "host.programs:run_ss",
    "host companion": "host.programs:run_openshell_companion",
    "local_models main": "services.ollama",
    "local_models serve": "services.ollama:serve_proxy",
    "cloudflared main": "services.cloudflare",
    "daemons serve": "core.daemon:serve_pages",
}


def run(argv: list[str]) -> int:
    """Run the entry point that `world.command` named, and return its exit status."""
    root, first, second, *args = argv
    world.enter(root)
    try:
        load_function(__package__, ENTRY_POINTS[f"{first} {second}"])(args)
    except Exit as stop:
        if message := str(stop):
            warn(message)
        return stop.status
    except OSError as error:
        warn(f"  Error: {error}. The command may be partly done. Run it again.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
