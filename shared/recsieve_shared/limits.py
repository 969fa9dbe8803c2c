"""The most that recsieve takes. More is refused, with a message that names the limit.

docs/limits.md has a row for each, and a test holds the two together.
"""

# A request
HEAD_BYTES = 256 << 10  # the address and the headers
BODY_BYTES = 16 << 20
BODY_FIELDS = 500_000  # counted as the characters : [ and {
ID_LENGTH = 1024
NAME_LENGTH = 256
TEXT_LENGTH = 20_000
COLUMNS = 200  # of a row or a context
VALUES = 4096  # in a list of tags or an embedding
ROWS = 10_000  # in a batch of events, items, users, links or rows to score
SCORED_VALUES = 2_000_000  # the rows to score, times the values that the model reads in each
ITEM_IDS = 10_000  # in `exclude`, `recent_items`, `item_ids` or a filter's choices
PAGE = 1000
DEPTH = 1000  # items shown, after which there is no next cursor
CONDITIONS = 32  # in a filter
SAMPLED_USERS = 100_000
EXPERIMENT_ARMS = 8
EXPERIMENT_NAME_LENGTH = 64  # of an experiment or an arm
EXPERIMENT_EVENTS = 32  # kinds of event that count as a success
EXPERIMENT_USERS = 10_000_000  # later ones are given an arm, but not counted
RANK_BODY_BYTES = 64 << 20  # what recall sends to rank

# A data file
LINE_CHARACTERS = 1_000_000
FILE_COLUMNS = 2000
LINES_ABOVE_HEADER = 50
ALWAYS_UNPACKED_BYTES = 32 << 20
UNPACKING_RATIO = 200  # real tables pack to between a third and a thirtieth of their size

# Training
SETTINGS_BYTES = 1 << 20
CANDIDATES = 2000
PAIRED_FIELDS = 128  # for a ranker that multiplies each pair of fields
CROSSED_VALUES = 20_000  # in a row
EMBEDDING_BYTES = 2 << 30  # of one table; training holds five times as much
LAYER_BYTES = 1 << 30  # of one network, whose ONNX graph must stay under protobuf's 2 GiB

# An artifact
UPLOAD_BYTES = 8 << 30  # unless `max_upload_bytes` says otherwise
MANIFEST_BYTES = 16 << 20

# Other commands
LOADTEST_REQUESTS = 10_000_000
SIMULATED_IDS = 50_000_000  # users, or items
SIMULATED_EVENTS = 200_000_000
