"""What one request may hold. More is refused before any work is done."""

BODY_BYTES = 16 << 20
ID_LENGTH = 1024
NAME_LENGTH = 256
TEXT_LENGTH = 20_000
COLUMNS = 200  # of a row or a context
VALUES = 4096  # in a list of tags, an embedding or a filter's choices
ROWS = 10_000  # in a batch of events, items, users, links or rows to score
ITEM_IDS = 10_000  # in `exclude`, `recent_items` or `item_ids`
PAGE = 1000
DEPTH = 1000  # items shown, after which there is no next cursor
CONDITIONS = 32  # in a filter
