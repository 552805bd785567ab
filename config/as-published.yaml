# The paper's own analysis: its five models, no priors or pooling, no added side bias, rates and
# decays of either sign, and either response rewarded on a tie. Give it after another config. It
# writes to results/<study>-as-published.
version: 1
variant: as-published
models: [lr, dn, ddm, d_gbml, n_gbml]
pooling: false
cleaning:
  ties: rewarded
analysis:
  curve_window: 200
model_settings:
  lr: {prior_strengths: [0], side_bias: false}
  dn: {prior_strengths: [0]}
  ddm: {prior_strengths: [0]}
  d_gbml: {prior_strengths: [0], side_bias: false, signed: true}
  n_gbml: {prior_strengths: [0], side_bias: false, signed: true}
