# Snakemake lays this over any --profile key by key, so it sets no resources.
rerun-incomplete: true
scheduler: greedy
# A job's reason lists every file that it waits for, which buries the progress.
quiet: [reason]
