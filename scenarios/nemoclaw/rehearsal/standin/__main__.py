"""What every launcher runs: `python -I -S __main__.py ROOT MODULE FUNCTION [ARG]...`."""

import os
import sys

if __name__ == "__main__":
    # Imported as a top-level package, the stand-in loads none of the packages around it.
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    root, module, function, *args = sys.argv[1:]
    world = __import__("standin.world", fromlist=["World"]).World(root)
    program = getattr(__import__(f"standin.{module}", fromlist=[function]), function)
    status = world.run(program, args)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # taking the interpreter apart would add a tenth to the call
