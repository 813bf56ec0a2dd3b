# CPU seconds of bnlearn's fit plus predict on factors: Rscript bnlearn.R FILE TARGET
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1], colClasses = "factor")
target <- arguments[2]

seconds <- function(work, repeats) {
  min(replicate(repeats, sum(system.time(work())[c("user.self", "sys.self")])))
}
classify <- function(learn) {
  function() predict(bn.fit(learn(rows, target), rows, method = "bayes"), rows, prob = TRUE)
}
blanket <- function() {
  fitted <- bn.fit(hc(rows), rows, method = "bayes")
  predict(fitted, target, rows, method = "parents", prob = TRUE)  # its cheapest prediction
}
cat(seconds(classify(naive.bayes), 5), seconds(classify(tree.bayes), 5), seconds(blanket, 2))
