cores: all
# After `kill -9` the same command must simply resume. The workflow holds a lock of its own.
nolock: true
rerun-incomplete: true
# A job in a new process would read the Snakefile again.
force-use-threads: true
keep-going: true
scheduler: greedy
