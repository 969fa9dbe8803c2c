"""How tables are written, in files and in requests alike: the names of columns, and the words for gaps and flags."""

import re
import unicodedata

# In lower case, and only where a number, a time or a flag is due: as text, NA is Namibia.
MISSING_WORDS = ["", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"]
FLAG_WORDS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)

# The other keys under which an item's own fields go, likeliest first.
ITEM_SPELLINGS = {
    "title": ["movietitle itemtitle producttitle itemname productname", "name"],
    "tags": ["genres", "genre tag class"],
    "created_at": ["creationtimestamp createdon", "created publishedat"],
    "available": ["isavailable"],
    "embedding": ["embeddings"],
}


def tidy_name(name: str) -> str:
    """The form in which an attribute's name is kept: `Release Year` and `releaseYear` are `release_year`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\s_.-]+", "_", spaced).strip("_").lower()


def name_key(name: str) -> str:
    """Two names mean the same column if their keys are equal."""
    return tidy_name(name).replace("_", "")
