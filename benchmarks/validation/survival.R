# The figures of R's survival package for the table that against_survival.py wrote.
suppressMessages(library(survival))
rows <- read.csv(commandArgs(TRUE)[1])
show <- function(name, value) cat(name, format(value, digits = 12), "\n")
horizon <- rows$horizon[1]

harrell <- concordance(Surv(time, event) ~ risk, rows, reverse = TRUE)
show("concordance", harrell$concordance)
show("concordance_se", sqrt(harrell$var))
curve <- summary(survfit(Surv(time, event) ~ 1, rows), times = horizon)
show("observed_expected", (1 - curve$surv) / mean(rows$risk))
show("observed_se", curve$std.err)

rows$weight <- rttright(Surv(time, event) ~ 1, rows, times = horizon)
rows$happened <- as.numeric(rows$event == 1 & rows$time <= horizon)
known <- rows[rows$weight > 0, ]
show("auc", concordance(happened ~ risk, known, weights = weight)$concordance)
show("brier", weighted.mean((known$happened - known$risk)^2, known$weight))
show("calibration_slope", coef(glm(happened ~ qlogis(risk), quasibinomial, known, weight))[[2]])
show("calibration_intercept", coef(glm(happened ~ offset(qlogis(risk)), quasibinomial, known, weight))[[1]])
