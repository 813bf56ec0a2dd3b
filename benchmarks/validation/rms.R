# The figures of rms for the table that against_rms.py wrote, one "name value" on each line.
suppressMessages(library(rms))
rows <- read.csv(commandArgs(TRUE)[1])
show <- function(name, value) cat(name, format(value, digits = 12), "\n")

given <- val.prob(rows$risk, rows$y, pl = FALSE)
show("auc", rcorr.cens(rows$risk, rows$y)[["C Index"]])
show("brier", given[["Brier"]])
show("calibration_slope", given[["Slope"]])
odds <- qlogis(rows$risk)
show("calibration_intercept", coef(glm(rows$y ~ offset(odds), family = binomial))[[1]])
show("auc_se", rcorr.cens(rows$risk, rows$y)[["S.D."]] / 2)
line <- lrm(rows$y ~ odds, x = TRUE, y = TRUE)
show("slope_se", sqrt(vcov(robcov(line))[2, 2]))
show("slope_se_in_groups", sqrt(vcov(robcov(line, rows$group))[2, 2]))

set.seed(1)
inputs <- as.matrix(rows[grep("^x", names(rows))])
corrected <- validate(lrm(rows$y ~ inputs, x = TRUE, y = TRUE), B = 1000)[, "index.corrected"]
show("corrected_auc", (1 + corrected[["Dxy"]]) / 2)
show("corrected_brier", corrected[["B"]])
show("corrected_calibration_slope", corrected[["Slope"]])
