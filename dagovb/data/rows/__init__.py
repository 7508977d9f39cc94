"""From a data frame and the names of terms to the rows that regressions share."""
