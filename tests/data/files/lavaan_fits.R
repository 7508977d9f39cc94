# Writes lavaan_fits.txt, the answers that tests/data/test_lavaan_fits.py compares with.
# Run it in this folder. The covariances are those of Holzinger and Swineford (1939) and of
# Bollen (1989), as lavaan distributes their data.
library(lavaan)

abilities <- HolzingerSwineford1939[c(paste0("x", 1:9), "ageyr", "agemo")]
samples <- list(abilities = abilities, democracy = PoliticalDemocracy, marker = read.csv("marker.csv"))
three <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
models <- rbind(
  c("three factors", "abilities", three),
  c("second order", "abilities", paste(three, "; g =~ visual + textual + speed")),
  c("cross loading", "abilities", paste(three, "; visual =~ x9; x2 ~~ x7")),
  c("measured causes", "abilities", paste(three, "; visual + textual + speed ~ ageyr + agemo")),
  c("orthogonal", "abilities", paste(three, "; visual ~~ 0*textual + 0*speed")),
  c("one factor", "abilities", "g =~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9"),
  c("fixed variances", "abilities",
    "f =~ NA*x1 + x2 + x3; g =~ NA*x4 + x5 + x6; f ~~ 1*f; g ~~ 2*g"),
  c("fixed covariance", "abilities",
    "f =~ NA*x1 + 0.5*x2 + x3; g =~ 1*x4 + x5 + x6; f ~~ 1*f + 0.3*g"),
  c("two indicators", "abilities", "f =~ x1 + x3; g =~ x4 + x5; x9 ~ f + g + ageyr"),
  c("paths", "abilities", "x4 ~ x1 + ageyr; x5 ~ x4 + x2; x6 ~ x4 + x3"),
  c("political democracy", "democracy", paste(
    "ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem65 =~ y5 + y6 + y7 + y8;",
    "dem60 ~ ind60; dem65 ~ ind60 + dem60;",
    "y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 ~~ y8; y6 ~~ y8")),
  c("marker", "marker", "skill =~ 1*q1 + q2 + q3; hours ~ skill; score ~ hours + skill")
)

covariances <- lapply(samples, function(rows) round(cov(rows), 6))
sink("lavaan_fits.txt")
cat("# Written by lavaan_fits.R, with lavaan", format(packageVersion("lavaan")), "\n")
for (name in names(samples)) {
  cat(sprintf("\nsample|%s|%d\n", name, nrow(samples[[name]])))
  write.csv(covariances[[name]], quote = FALSE)
}
for (i in seq_len(nrow(models))) {
  fit <- sem(models[i, 3], sample.cov = covariances[[models[i, 2]]],
             sample.nobs = nrow(samples[[models[i, 2]]]), sample.cov.rescale = FALSE)
  test <- round(fitMeasures(fit, c("chisq", "df", "cfi", "rmsea")), 4)
  cat("\n", paste(c("model", models[i, ], test), collapse = "|"), "\n", sep = "")
  found <- subset(parameterEstimates(fit), lhs != rhs)[c("lhs", "op", "rhs", "est", "se")]
  std <- subset(standardizedSolution(fit, type = "std.lv", cov.std = FALSE), lhs != rhs)
  found[c("std_lv", "std_lv_se")] <- std[c("est.std", "se")]
  found[4:7] <- round(found[4:7], 5)
  write.csv(found, quote = FALSE, row.names = FALSE)
}
sink()
