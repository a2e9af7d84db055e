"""Argument types that the commands share."""
import argparse
import fnmatch


def choice_of(names):
    """Reads a list of names or patterns with commas, and gives the matching names in their usual order."""
    def parse(text):
        patterns = [] if text == "none" else [pattern.strip().lower() for pattern in text.split(",")]
        for pattern in patterns:
            if not fnmatch.filter(names, pattern):
                raise argparse.ArgumentTypeError(f"{pattern!r} matches none of {', '.join(names)}")
        return [name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)]
    return parse


def number(least, most):
    def parse(text):
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)
    return parse
