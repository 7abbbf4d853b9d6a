"""Run every simulation in this folder, or those named.

python -m benchmarks.simulations [NAME ...]
"""

import argparse
import pkgutil
import subprocess
import sys
from pathlib import Path


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name for module in modules if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no simulation {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    for name in names:
        print(f"\n{name}", flush=True)
        subprocess.run([sys.executable, "-m", f"{__package__}.{name}"], check=True)


if __name__ == "__main__":
    main()
