# Writes latent_ends.csv, the answers that tests/data/test_latent_ends.py compares with.
# Run it in this folder. It fits the covariances of Holzinger and Swineford (1939) and of
# Bollen (1989) that are in lavaan_fits.txt.
library(lavaan)

samples <- list(abilities = HolzingerSwineford1939[c(paste0("x", 1:9), "ageyr")],
                democracy = PoliticalDemocracy)
three <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9;"
abilities <- paste(three, "textual ~ a*visual; speed ~ b*textual + c*visual")
democracy <- paste(
  "ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem65 =~ y5 + y6 + y7 + y8;",
  "dem60 ~ a*ind60; dem65 ~ c*ind60 + b*dem60;",
  "y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 ~~ y8; y6 ~~ y8")
cases <- data.frame(rbind(
  c("democracy", democracy, "ind60", "dem65"),
  c("abilities", abilities, "visual", "speed"),
  c("abilities", paste(abilities, "; visual =~ x9; x2 ~~ x7"), "visual", "speed"),
  c("abilities", "f =~ x1 + x2 + x3; g =~ x4 + x5 + x6; f ~ a*ageyr; g ~ b*f + c*ageyr", "ageyr", "g"),
  c("abilities", "f =~ x4 + x5; x1 ~ a*f; x9 ~ b*x1 + c*f", "f", "x9")
))
names(cases) <- c("sample", "model", "treatment", "outcome")

answers <- lapply(seq_len(nrow(cases)), function(i) {
  rows <- samples[[cases$sample[i]]]
  fit <- sem(paste(cases$model[i], "; total := c + a*b; direct := c"),
             sample.cov = round(cov(rows), 6), sample.nobs = nrow(rows), sample.cov.rescale = FALSE)
  found <- subset(standardizedSolution(fit, type = "std.lv"), op == ":=")
  indices <- as.list(round(fitMeasures(fit, c("chisq", "cfi", "rmsea")), 5))
  data.frame(cases[i, ], effect = found$lhs, std_lv = round(found$est.std, 5),
             se = round(found$se, 5), indices, row.names = NULL)
})
write.csv(do.call(rbind, answers), "latent_ends.csv", row.names = FALSE)
