# Rscript rpart.R FAMILY TABLE.csv LEAVES... (one number for each fold)
# The table has the columns fold, first and second beside the inputs. It prints each row's held-out
# prediction by a tree of so many leaves, and by the tree that cross-validation chooses.
library(rpart)
library(survival)
given <- commandArgs(trailingOnly = TRUE)
table <- read.csv(given[2], stringsAsFactors = TRUE, na.strings = "")
leaves <- as.integer(given[-(1:2)])
inputs <- setdiff(names(table), c("fold", "first", "second"))
outcome <- c(normal = "first", poisson = "cbind(second, first)", survival = "Surv(first, second)")
method <- c(normal = "anova", poisson = "poisson", survival = "exp")
formula <- reformulate(inputs, str2lang(outcome[given[1]]))
predicted <- data.frame(same = numeric(nrow(table)), tuned = 0)
set.seed(0)
for (fold in seq_along(leaves)) {
  held <- table$fold == fold - 1
  tree <- rpart(formula, table[!held, ], method = method[given[1]], cp = 0, xval = 5)
  sizes <- tree$cptable
  pruned <- function(line) predict(prune(tree, sizes[line, "CP"] * (1 + 1e-9)), table[held, ])
  predicted$same[held] <- pruned(which.min(abs(sizes[, "nsplit"] + 1 - leaves[fold] - 0.1)))
  predicted$tuned[held] <- pruned(which.min(sizes[, "xerror"]))
}
write.csv(predicted, row.names = FALSE)
