# Two trained monkeys, with 72,137 and 33,416 trials of 7 motion pulses (Hyafil et al. 2023).
version: 1
study: hyafil2023-monkeys
data:
  credit: Two monkeys of Hyafil et al. (2023), eLife 12:e84045
  download:
    url: https://raw.githubusercontent.com/ahyafil/TemporalIntegration/a8cf66fac8e00bd7de6a25b8191ac0680ddced00/data/monkey.csv
    sha256: 53c51d799b7696e413d9bccaac78bd5e783b74dedd1bf67fa83ad92ddebaea4a
    cached_as: hyafil2023/monkey.csv
  columns:
    participant: subject
    choice: resp
    evidence: stimulus_*
timing:
  sample_interval: 1  # the file has no times, so fitted time constants are in samples
design:
  evidence: samples
