"""Prints the folder below a prefix in which this Python looks for modules, or would by custom."""

import site
import sys
from pathlib import Path

lib = Path(sys.argv[1], "lib")
searched = [folder for folder in site.getsitepackages() if lib in Path(folder).parents]
print(searched[0] if searched else lib / "python{}.{}/site-packages".format(*sys.version_info))
