"""The sizes past which an input is skipped or refused. docs/limits.md lists them for users."""

FILE_BYTES = 4 * 2**20
FILES_PER_COMMIT = 5_000
COMMIT_BYTES = 128 * 2**20
# Large files that are not code are mostly data, such as word lists. They share `DATA_BYTES` of a commit.
LARGE_FILE_BYTES, DATA_BYTES = 2**17, 8 * 2**20
# Of a commit's vendored and generated files, only a sample is read.
SAMPLED_FILES, SAMPLED_BYTES = 40, 4 * 2**20
# Git needs memory in proportion to the square of the lines that a merge rewrites in one place.
MERGE_MEMORY = 512 * 2**20
NESTING = 20_000
CONTEXTS = 5_000_000
HUNKS = 4_096
PARSE_SECONDS = 10.0
ITEM_CPU_SECONDS = 120.0
INDEXED_BYTES = 2**30
PATCH_BYTES = 256 * 2**20
