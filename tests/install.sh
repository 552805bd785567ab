#!/usr/bin/env bash
# Installs a wheel or a git URL in a fresh environment, and runs a study in an empty folder.
#     tests/install.sh dist/evidence_learning-*.whl
#     tests/install.sh git+file://$PWD
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/environment"
"$work/environment/bin/pip" install --quiet --no-compile --constraint "$root/envs/requirements.txt" "$1"
export PATH="$work/environment/bin:$PATH"
unset PYTHONPATH
mkdir "$work/lab"
cd "$work/lab"

python -c "import evidence_learning as e; e.simulate(participants=5, trials=200, samples=6).to_csv('lab.csv')"
evidence-learning init lab.csv
echo "models: [lr]" >> config.yaml
evidence-learning check
evidence-learning run verdicts compare results/lab/figures/figure1.pdf > run.log 2>&1 || { tail -50 run.log; exit 1; }
evidence-learning audit results/lab
grep -q "Simulated data." results/lab/verdicts/summary.html
evidence-learning run --dry-run --configfile config/quick.yaml > /dev/null
