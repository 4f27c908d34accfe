"""gdb commands and pretty-printers for weft. They only read memory, so they work on a core file too."""
