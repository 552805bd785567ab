"""How the methods paragraph names the models and rules, and the works that it cites."""

MODELS = {
    "lr": "logistic regression (lr)",
    "lr_history": "logistic regression with choice history (lr_history)",
    "dn": "dynamic divisive normalisation (dn; Keung et al., 2020)",
    "ddm": "a bounded pulse accumulator (ddm; Brunton et al., 2013)",
    "d_gbml": "a learner whose weights follow the error gradient (d_gbml; Xiong et al.)",
    "n_gbml": "a network whose input layer follows the error gradient (n_gbml; Xiong et al.)",
    "n_gbml_blind": "a network that is blind to feedback (n_gbml_blind)",
    "gated": "a gradient learner whose rate is gated over the trial (gated)",
    "integrator": "a linear recurrent integrator that learns (integrator)",
    "drift": "weights that drift with no regard to errors (drift)",
    "drift_learner": "drifting weights that also learn from errors (drift_learner)",
    "ode": "the learning dynamics of a linear recurrent accumulator (ode)",
    "exponential": "an exponential learning curve (exponential)",
    "static": "a static psychometric function (static)",
}

RULES = {
    "delta": "the delta rule (delta)",
    "error_only": "learning from errors alone (error_only)",
    "reinforce": "a policy gradient with a baseline (reinforce)",
    "hebbian": "Hebbian learning that ignores feedback (hebbian)",
    "bayesian": "a delta rule whose rate falls with certainty (bayesian)",
}

REFERENCES = {
    "Ashwood et al., 2020": "Ashwood, Z., Roy, N. A., Bak, J. H., & Pillow, J. W. (2020). "
    "Inferring learning rules from animal decision-making. *Advances in Neural Information "
    "Processing Systems, 33*, 3442-3453.",
    "Brunton et al., 2013": "Brunton, B. W., Botvinick, M. M., & Brody, C. D. (2013). Rats and "
    "humans can optimally accumulate evidence for decision-making. *Science, 340*, 95-98.",
    "Firth, 1993": "Firth, D. (1993). Bias reduction of maximum likelihood estimates. "
    "*Biometrika, 80*, 27-38.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "*Scandinavian Journal of Statistics, 6*, 65-70.",
    "Huber, 1964": "Huber, P. J. (1964). Robust estimation of a location parameter. *The Annals "
    "of Mathematical Statistics, 35*, 73-101.",
    "Keung et al., 2020": "Keung, W., Hagen, T. A., & Wilson, R. C. (2020). A divisive model of "
    "evidence accumulation explains uneven weighting of evidence over time. *Nature "
    "Communications, 11*, 2160.",
    "Lindstrom & Bates, 1990": "Lindstrom, M. J., & Bates, D. M. (1990). Nonlinear mixed effects "
    "models for repeated measures data. *Biometrics, 46*, 673-687.",
    "MacKinnon & White, 1985": "MacKinnon, J. G., & White, H. (1985). Some heteroskedasticity-"
    "consistent covariance matrix estimators with improved finite sample properties. *Journal of "
    "Econometrics, 29*, 305-325.",
    "Mölder et al., 2021": "Mölder, F., et al. (2021). Sustainable data analysis with Snakemake. "
    "*F1000Research, 10*, 33.",
    "Roy et al., 2021": "Roy, N. A., Bak, J. H., The International Brain Laboratory, Akrami, A., "
    "Brody, C. D., & Pillow, J. W. (2021). Extracting the dynamics of behavior in sensory "
    "decision-making experiments. *Neuron, 109*, 597-610.",
    "Xiong et al.": "Xiong, H.-D., Ji-An, L., Mattar, M. G., & Wilson, R. C. Humans learn to "
    "weight evidence unevenly over time.",
}
"""Each work, under the words that cite it."""
