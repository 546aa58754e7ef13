"""`python -m offbeat` is the `offbeat` command."""

from offbeat.cli import main

if __name__ == "__main__":
    main(prog_name="offbeat")
