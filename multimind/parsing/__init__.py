"""Reading uploaded files. `pool.parse` runs a parser in a child process, and the other modules hold parsers.

A parser is a module-level function from a file's bytes to anything that pickles. It refuses with `ValidationError`.
Its module must import without the site's settings or models, which the child does not have.
"""
