"""What every launcher runs: `python -I -S __main__.py ROOT MODULE FUNCTION [ARG]...`."""

import os
import sys

if __name__ == "__main__":
    # Imported as a top-level package, the stand-in loads none of the packages around it.
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    root, module, function, *args = sys.argv[1:]
    package = __import__("standin", fromlist=["world", module])
    sys.exit(package.world.World(root).run(getattr(getattr(package, module), function), args))
