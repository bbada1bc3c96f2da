import sys

from faunabench.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
