"""Column names match whatever their case or separators."""

import re
import unicodedata


def tidy_name(name: str) -> str:
    """The form in which an attribute's name is kept: `Release Year` and `releaseYear` are `release_year`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\s_.-]+", "_", spaced).strip("_").lower()


def name_key(name: str) -> str:
    """Two names mean the same column if their keys are equal."""
    return tidy_name(name).replace("_", "")
