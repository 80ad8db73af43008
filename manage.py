#!/usr/bin/env python
from multimind.cli import main

if __name__ == "__main__":
    main()
