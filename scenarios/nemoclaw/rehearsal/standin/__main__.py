"""What every launcher runs: `python -I -S __main__.py ROOT ENTRY POINT [ARG]...`."""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()  # collecting would only slow the imports
    # Imported as a top-level package, the stand-in loads none of the packages around it.
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    status = __import__("standin.entry_points").entry_points.run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # a normal shutdown would add a tenth to the time of a command
