# Read when no --configfile is given. README.md in this folder lists every setting.
version: 1
study: simulated
design:
  evidence: samples  # or `cues`, if the columns of evidence have no order in time

# To analyse your own data, rename the study and name the file:
# data:
#   path: my-trials.csv
