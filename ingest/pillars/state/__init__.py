"""Works out what is broken, and why, from a sequence of events. Nothing here does any I/O.

Start with `model`, which says what the things are. `engine.Engine` takes the events,
`memory.Memory` is all that it keeps between them, and `rows` turns that into the rows that the
monitoring views read.
"""
