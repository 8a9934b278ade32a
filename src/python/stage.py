"""Lays the package out beside its extension module, as links: stage.py PACKAGE MODULE STAMP."""

import shutil
import sys
from pathlib import Path


def main() -> None:
    package, module, stamp = (Path(argument).resolve() for argument in sys.argv[1:])
    staged = module.parent / "symshape"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    for source in [*package.iterdir(), module]:
        if source.name != "__pycache__":
            (staged / source.name).symlink_to(source)
    stamp.touch()


if __name__ == "__main__":
    main()
