# The full data of Keung, Hagen and Wilson (2019), from https://osf.io/37yk8.
version: 1
study: keung2019
paper_first: true
data:
  credit: Data of Keung, Hagen and Wilson (2019), Nature Human Behaviour, osf.io/37yk8
  published: keung2019
  # path: regs.mat    # to use a file that you downloaded yourself
cleaning:
  max_trials: 600
design:
  evidence: samples
