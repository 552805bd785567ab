# Nine people, with 5 to 10 samples a trial (Hyafil et al. 2023).
version: 1
study: hyafil2023-humans
data:
  credit: Nine people of Hyafil et al. (2023), eLife 12:e84045
  download:
    url: https://raw.githubusercontent.com/ahyafil/TemporalIntegration/a8cf66fac8e00bd7de6a25b8191ac0680ddced00/data/human.csv
    sha256: ed0ef0eb546a9645e0f3ea69465c87c02488c3644a8de4170fc262d43e8c58e7
    cached_as: hyafil2023/human.csv
  columns:
    participant: subject
    choice: resp
    evidence: stimulus_*
    valid: valid  # 0 where `resp` holds a 0 that is no response
timing:
  sample_interval: 1  # the file has no times, so fitted time constants are in samples
design:
  evidence: samples
