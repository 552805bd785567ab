# The two real participants that Keung, Hagen and Wilson (2019) published with their code.
version: 1
study: keung2019-sample
paper_first: true
data:
  credit: Two participants of Keung, Hagen and Wilson (2019), Nature Human Behaviour
  download:
    url: https://raw.githubusercontent.com/janekeung129/clicks-pupil/d9d219ea639cdb1ed569afe4b754c074e9702bd3/regs_test.mat
    sha256: ee2fe2c6789be14f524c6f546be44cf0da766b368d075513ed43d76486c75043
    cached_as: keung2019/regs_test.mat
cleaning:
  max_trials: 600
design:
  evidence: samples
