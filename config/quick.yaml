# A small simulated cohort and a short search, to try the workflow out.
version: 1
study: quick-simulated
simulation:
  participants: 12
  trials: 400
rules: [delta, error_only, hebbian]
fit:
  shard_size: 6
  pooled_fits_per_job: 10
model_settings:
  n_gbml:
    prior_strengths: [30, 300]
    max_steps: 100
  n_gbml_blind:
    prior_strengths: [30]
    max_steps: 100
  ddm:
    starts: 1
  dn:
    starts: 2
theory:
  networks:
    nonlinear_steps: 400
    linear_steps: 1000
  monkeys:
    sessions: [20, 16]
    trials_per_session: 200
recovery:
  participants: 6
  trials: 600
  null_cohorts: 1
  learner_cohorts: 1
  power_participants: [6]
  power_trials: [200]
  power_cohorts: 1
  models: [lr, lr_history]
  parameters_only: []
power:
  participants: [6]
  trials: [200]
  random_feedback: [0.25]
  cohorts: 2
  confusion_cohorts: 0
design:
  evidence: samples
