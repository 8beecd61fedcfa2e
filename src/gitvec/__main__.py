"""Run the command line as `python -m gitvec`."""

from gitvec.cli import main

if __name__ == "__main__":
    main()
