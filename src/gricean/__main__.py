"""`python -m gricean`."""

from gricean.cli import main

if __name__ == "__main__":
    main()
