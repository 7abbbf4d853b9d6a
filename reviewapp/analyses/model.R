# Fits the Cox models of a ChartQuorum result again, from the rows that they used.
#
#   Rscript model.R      (in this folder; it needs the package survival, and mice to pool)
#
# The script is the same for every result. Labels reach it only as data.
#
# - rows.csv has each case's time in months, its event and its variables, for each endpoint.
# - variables.csv has each variable's label and role, and the levels of one that has them. A level
#   is stored as its number, and the others are compared with the first that occurs.
# - imputations.csv has each missing value as it was drawn in each imputation, if any was.
#
# It prints the hazard ratios, and any test of added value, and leaves them in `ratios` and
# `tests`. A number's ratio is for one unit. The resamples of the corrected C, and raked ratios, are
# not repeated here.

library(survival)

read_table <- function(file) {
  utils::read.csv(file, colClasses = "character", na.strings = "", encoding = "UTF-8")
}
variables <- read_table("variables.csv")
rows <- read_table("rows.csv")
drawn <- read_table("imputations.csv")
penalizer <- as.numeric(variables$penalizer[1])
columns <- unique(variables$column)
rows[c("months", "event", columns)] <- lapply(rows[c("months", "event", columns)], as.numeric)
with_role <- function(...) unique(variables$column[variables$role %in% c(...)])

as_factors <- function(data) {
  for (column in unique(variables$column[!is.na(variables$level)])) {
    levels <- variables$level[variables$column == column]
    data[[column]] <- droplevels(factor(levels[data[[column]]], levels))
  }
  data
}

completed <- function(data, gaps, imputation) {
  for (column in unique(gaps$column)) {
    own <- gaps[gaps$column == column, ]
    data[match(own$case_id, data$case_id), column] <- as.numeric(own[[imputation]])
  }
  as_factors(data)
}

cox <- function(data, terms, ...) {
  if (penalizer > 0) { # lifelines' penalty, which is for each case
    data$x <- model.matrix(reformulate(terms), data)[, -1, drop = FALSE]
    fit <- coxph(Surv(months, event) ~ ridge(x, theta = penalizer * nrow(data)), data)
    names(fit$coefficients) <- colnames(data$x)
    fit$loglik[2] <- fit$loglik[2] - fit$penalty[2]
    return(fit)
  }
  terms <- c(terms, sprintf("strata(%s)", with_role("strata")))
  coxph(reformulate(terms, quote(Surv(months, event))), data, ties = "efron", ...)
}

hazard_ratios <- function(fits) {
  if (length(fits) > 1) { # Rubin's rules
    pooled <- summary(mice::pool(mice::as.mira(fits)))
    margin <- qt(0.975, pooled$df) * pooled$std.error
    estimate <- pooled$estimate
  } else {
    margin <- qnorm(0.975) * sqrt(diag(fits[[1]]$var))
    estimate <- unname(coef(fits[[1]]))
  }
  data.frame(
    term = names(coef(fits[[1]])), n = fits[[1]]$n, events = fits[[1]]$nevent,
    hr = exp(estimate), low = exp(estimate - margin), high = exp(estimate + margin)
  )
}

# Of imputations it is Meng and Rubin's D3, which mice::D3 does not take Cox models for.
likelihood_ratio <- function(copies, base, full) {
  m <- length(copies)
  likelihoods <- function(terms) {
    fits <- lapply(copies, cox, terms)
    own <- mean(sapply(fits, function(fit) fit$loglik[2]))
    pooled <- Reduce(`+`, lapply(fits, coef)) / m
    at_pooled <- function(data) cox(data, terms, init = pooled, iter.max = 0)$loglik[2]
    c(own = 2 * own, shared = 2 * mean(sapply(copies, at_pooled)), df = length(pooled))
  }
  gain <- as.list(likelihoods(full) - likelihoods(base))
  if (m == 1) {
    return(data.frame(chi2 = gain$own, df = gain$df, p = pchisq(gain$own, gain$df, lower.tail = FALSE)))
  }
  t <- gain$df * (m - 1)
  r <- max(1e-9, (m + 1) / t * (gain$own - gain$shared))
  chi2 <- gain$shared / (1 + r)
  within <- 4 + (t - 4) * (1 + (1 - 2 / t) / r)^2
  data.frame(chi2 = chi2, df = gain$df, p = pf(chi2 / gain$df, gain$df, within, lower.tail = FALSE))
}

ratios <- tests <- NULL
for (endpoint in unique(rows$endpoint)) {
  data <- rows[rows$endpoint == endpoint, ]
  methods <- list(complete_cases = list(as_factors(data[complete.cases(data[columns]), ])))
  if (endpoint %in% drawn$endpoint) {
    gaps <- drawn[drawn$endpoint == endpoint, ]
    imputations <- grep("^imputation_", names(gaps), value = TRUE)
    methods <- c(list(imputed = lapply(imputations, completed, data = data, gaps = gaps)), methods)
  }
  for (method in names(methods)) {
    # Too few complete cases need not stop the rest.
    try({
      full <- with_role("base", "added", "variable")
      found <- hazard_ratios(lapply(methods[[method]], cox, full))
      ratios <- rbind(ratios, cbind(endpoint, method, found))
      if (length(with_role("added"))) {
        found <- likelihood_ratio(methods[[method]], with_role("base"), full)
        tests <- rbind(tests, cbind(endpoint, method, found))
      }
    })
  }
}
print(ratios, digits = 4, row.names = FALSE)
if (!is.null(tests)) print(tests, digits = 4, row.names = FALSE)
