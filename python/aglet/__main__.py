"""The `aglet` command: becomes the native program that the wheel holds."""

import os
import sys
from importlib.machinery import PathFinder

package = PathFinder.find_spec("aglet")
if package is None or package.origin is None:
    sys.exit("aglet: this Python cannot find the package aglet")
os.execv(os.path.join(os.path.dirname(package.origin), "_program"), ["aglet", *sys.argv[1:]])
