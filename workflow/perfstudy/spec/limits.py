"""Limits on input, set well above real use."""

YAML_BYTES = 1_000_000
YAML_NODES = 200_000  # after aliases are expanded
DEPTH = 16  # of `extends`, and of `needs`
RUNS = 100_000  # in a study, on one machine
COMBINATIONS = 10_000_000  # of an experiment's sweep, before `where` and `exclude`
EXPRESSION_LENGTH = 500
POINTS = 200_000  # of one series in one run
STRUCTURED_BYTES = 100_000_000  # of a JSON or YAML file that a metric reads
ARCHIVE_BYTES = 200_000_000_000  # unpacked
ARCHIVE_FILES = 5_000_000
PATTERN_SIZE = 100_000  # of a pattern, with its counted repeats written out
COUNT = 100_000_000  # ranks, threads, GPUs or nodes
DECK_LENGTH = 20_000_000  # characters of a filled template
DECK_SECONDS = 10  # to fill one
MATCHES_OF_A_PATTERN = 100  # that a step watches one by one
FILES_BESIDE_A_SCRIPT = 5_000
BYTES_BESIDE_A_SCRIPT = 500_000_000
NAMES_SEARCHED = 1_000_000  # by one pattern of `logs` or `profiles`
FEWEST_TO_PREDICT = 4  # measured values
LONGEST_REACH = 4  # of a prediction, over the largest measured value
