# Weather prediction from four cards, by 11 people with Parkinson's disease and 13 controls, on two
# occasions of 200 trials (Speekenbrink et al. 2010).
version: 1
study: speekenbrink2010
data:
  credit: 24 people of Speekenbrink et al. (2010), Journal of Mathematical Psychology
  download:
    url: https://raw.githubusercontent.com/cran/hmmr/77ecf8a0019d1bdf02a5bf1349ed4b6c390be66e/data/WPT.rda
    sha256: da026538f2e89cc2b1d00cacad7375f08df919fc85a34287637079698c5ac0eb
    cached_as: speekenbrink2010/WPT.rda
  columns:
    participant: id
    session: occ
    trial: trial
    evidence: [c1, c2, c3, c4]  # 1 if the card was shown. The first two predict rain
    choice: r
    target: "y"
  codes:
    choice: {left: Rainy, right: Fine}
  session_order: [1, 2]  # the file has some patients' second occasion first
design:
  evidence: cues
  between: [group]
  within: [med]  # patients were on medication on one occasion, and off it on the other
