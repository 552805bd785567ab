version: 1
study: stored
variant: one
seed: 3
models: [lr]
model_settings:
  lr: {prior_strengths: [1, 30], side_bias: true, roughness: 40}
  d_gbml: {max_rate: 3, max_decay: 0.1, signed: false}
  n_gbml: {hidden: 16, embedding: 4, max_steps: 100}
  dn: {starts: 4}
  drift: {components: 6}
data:
  path: trials.csv
  columns: {participant: subject, trial: trial, evidence: cue, choice: key, target: side, rt: rt_ms}
  codes:
    choice: {left: f, right: j, missing: timeout}
  keep_rows: {phase: main}
  positive: right
  time_unit: ms
  decimal: "."
  credit: Simulated trials
simulation: {participants: 12, trials: 300, samples: 10}
timing: {sample_interval: 0.1, align: end}
cleaning: {max_trials: 75, rt_limit_sd: 2.5}
cross_validation: {scheme: blocks, folds: 3, block: 5}
fit: {shard_size: 8, pooled_fits_per_job: 5, device: cpu}
cluster: {account: lab, partition: short, gpu_partition: gpu, margin: 1.5}
analysis: {curve_window: 20, kernel_window: 30}
theory:
  mode: {signal: 1.2, noise: 1.1, duration: 0.8, input_gain: 0.2, output_gain: 0.3, leak: -3}
  networks: {nonlinear_units: 16, nonlinear_steps: 500, linear_units: 4, linear_steps: 1000}
  sweeps: {leak: [-8, -1], signal: [1, 2]}
  monkeys: {sessions: [40, 30], trials_per_session: 200}
recovery:
  participants: 6
  trials: 200
  null_cohorts: 3
  learner_cohorts: 2
  power_participants: [5, 8]
  power_trials: [100, 200]
  power_cohorts: 2
  models: [lr, lr_history]
  parameters_only: [d_gbml]
  cohorts_per_job: 4
