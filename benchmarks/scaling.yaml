# A short search, to see how each job's time and memory grow with the number of participants.
# docs/performance.md has the commands.
version: 1
study: scaling
models: [lr, d_gbml, n_gbml, lr_history, n_gbml_blind, drift, drift_learner]
model_settings:
  lr: &one_strength
    prior_strengths: [300]
  d_gbml: *one_strength
  lr_history: *one_strength
  n_gbml: &few_steps
    prior_strengths: [300]
    max_steps: 20
  n_gbml_blind: *few_steps
