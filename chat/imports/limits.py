"""What one import may hold. `docs/importing.md` lists the same figures."""

MB = 2**20

MAX_UPLOAD_BYTES = 2048 * MB
MAX_UNPACKED_BYTES = 8192 * MB
MAX_COMPRESSION_RATIO = 500  # for a file that unpacks to more than one record may hold
MAX_ZIP_ENTRIES = 100_000
MAX_ZIP_DIRECTORY_BYTES = 32 * MB
MAX_ZIP_NESTING = 3
MAX_FOLDER_DEPTH = 30
MAX_JSON_DEPTH = 200
MAX_RECORD_BYTES = 50 * MB  # one conversation, or any file that is read whole
MAX_TRANSCRIPT_BYTES = 200 * MB  # one conversation that is written a message at a time
MAX_RECORD_VALUES = 2_000_000
MAX_WAITING_IMPORTS = 10
