"""The fork server behind `--warm`.

It is the user's own command, held up in `sitecustomize`. It imports the script's libraries and
forks once per run. The fork returns into Python's start-up, so the interpreter itself runs the
script, and `__main__`, flags, tracebacks and the exit are those of a cold run.
"""
